// Which exported symbols of a linked library must bind inside it. The answer is the linker's own rule
// (policy/rule.h), applied to the library's machine code in place of its objects.
#pragma once
#include "audit/load/process.h"

typedef enum {
  CHANGE_NOTHING,
  CHANGE_REGISTRATION, // becomes hidden
  CHANGE_FUNCTION,     // becomes protected
  CHANGE_DATA,         // becomes protected, on request: a shadow, a table of functions, a guard
  CHANGE_ASKED_DATA,   // becomes protected, since the user named it
} Change;

typedef struct {
  Change *changes; // for each symbol of .dynsym
  Strings hooks;   // weak functions that reach the library's image, and that may be meant to be replaced
} RepairPlan;

// `own` and `share` are the user's patterns.
RepairPlan plan_repair(Loaded *library, Strings own, Strings share);
