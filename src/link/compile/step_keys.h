// The keys under which the cache holds what ptxas and the host compiler made. A key covers everything that
// the step reads, so a step with a flag that is not known here has none.
#pragma once
#include "link/compile/steps.h"

// Whether it reads only its input and writes only its output.
bool is_self_contained(const CompileStep *step);

Digest assembly_key(const CompileStep *step, const char *toolkit_version, const char *ptx_file);

// Writes all that the host compiler would read to `output`, and prints what that compiler is.
Strings host_input_command(const CompileStep *step, const char *output);
// False if the compile would read more than that.
bool host_key(const CompileStep *step, const char *input_file, const char *printed, Digest *key);

// Stands for the host code that cudafe++ wrote, without its layout, and is quick to make. Code whose outline
// is new has a new key too.
Digest outline_key(const char *front_end_output);
