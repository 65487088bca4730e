// Which CUDA runtime a linked file uses, and how it calls the driver.
#pragma once
#include "audit/binary.h"

typedef enum { RUNTIME_NONE, RUNTIME_SHARED, RUNTIME_STATIC } RuntimeKind;

RuntimeKind runtime_of(const Binary *binary);
const char *
shared_runtime_name(const Binary *binary); // "libcudart.so.13"; NULL if it takes whichever is there

// Entry points from before CUDA 3.2 and 4.0 that the file imports, or names for dlsym.
Strings legacy_driver_calls(const Binary *binary);
