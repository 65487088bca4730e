// Which CUDA runtime a linked file uses.
#pragma once
#include "audit/code/binary.h"

typedef enum { RUNTIME_NONE, RUNTIME_SHARED, RUNTIME_STATIC } RuntimeKind;

RuntimeKind runtime_of(const Binary *binary);
const char *
shared_runtime_name(const Binary *binary); // "libcudart.so.13"; NULL if it takes whichever is there
