// In one program the assembler knows where each variable lies, and uses that to choose faster loads. It
// compiles optimized kernels before they are linked. These edits of their PTX give it most of that knowledge.
#pragma once
#include "link/joined/spans.h"
#include "runtime/ptx/program.h"

// Whether it declares a __shared__ array that is made of whole 16-byte blocks.
bool declares_shared_blocks(Span declaration);

// Aligns a __shared__ array to a block, so that four neighbouring numbers are read with one load.
void put_aligned_declaration(Buffer *text, Span declaration);

// The body names a constant wherever it used a register that holds the constant's address. With that
// register, a loop would read the constant once for each thread, and not once for each warp. With
// `aligns_shared`, the body's own __shared__ arrays are aligned too, where that leaves no gap between them.
void put_hinted_body(Buffer *text, const PtxItem *function, bool aligns_shared);
