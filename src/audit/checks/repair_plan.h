// Which exported symbols of a linked library must bind inside it.
#pragma once
#include "audit/load/process.h"

typedef enum {
  CHANGE_NOTHING,
  CHANGE_REGISTRATION, // becomes hidden
  CHANGE_FUNCTION,     // becomes protected
  CHANGE_DATA,         // becomes protected, on request: a shadow, a table of functions, a guard
} Change;

Change *plan_repair(Loaded *library); // for each symbol of .dynsym
