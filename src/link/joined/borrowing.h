// What the module of optimized kernels *borrows*: state, and functions that pointers may lead to. Each of
// those must exist once, so it stays in its ordinary module.
#pragma once
#include "runtime/ptx/program.h"

// Whether the optimized kernels name this static variable of an ordinary module, which must then export it.
bool is_shared_with_optimized(const char *variable);

// Whether the module declares the item, and leaves its definition to an ordinary module.
bool is_borrowed(const PtxItem *item);
