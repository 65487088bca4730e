// The passes that decide what a link binds, and carry that out. To bind a symbol is to make the library's own
// references reach its own definition. policy/rule.h chooses the symbols, and passes.c gives the order.
#pragma once
#include "link/link.h"

void decide_bindings(Link *link); // it can run early, while nvlink does, and is then not repeated
void rewrite_takeovers(Link *link);
void rewrite_bound_symbols(Link *link);

// Reads the output, and says whether it must be linked again.
bool must_bind_again(Link *link);
void finish_binding(const Link *link);
