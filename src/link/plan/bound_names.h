// What a program does with the symbols that its libraries have bound. It may override a function, or take a
// kernel's address, and a library learns of either only through its second name for that symbol.
#pragma once
#include "link/plan/plan.h"

void note_bound_names(Plan *plan); // sets `overrides`, `names_kernels` and `unread`
