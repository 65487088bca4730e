// The module that each rewritten image has in addition. It holds the tables that the host fills, and the
// kernels with which the host makes earlier kernels able to run the image's portable functions.
#pragma once
#include "runtime/bound/needs.h"
#include "runtime/ptx/writer.h"

// `model` is a module whose PTX version and target it takes.
CARRIED void write_support_module(const PtxProgram *program, const PtxModule *model, const Needs *needs,
                                  const char *refusal, GrowingText *out);

// The function REFUSAL_NAME, which prints the text as a failed assertion does.
CARRIED void write_refusal(const char *text, bool declares_assert, GrowingText *out);
