// Why a CUDA runtime may lack a function that a file calls: it is older than the file's compiler, or it is of
// a later major release, which has removed the function.
#pragma once
#include <stdbool.h>

// Wider than is_runtime_call(): also functions of the releases before and after those that cudasep supports.
// `version` is the symbol's, such as "libcudart.so.12", or NULL.
bool is_function_of_some_runtime(const char *name, const char *version);

// Whether a runtime of that major release lacks the function because it was removed.
bool was_removed_by(const char *function, unsigned release);

bool is_shared_runtime(const char *name);        // by a soname or a file's base name
unsigned release_of_runtime(const char *soname); // 12 for "libcudart.so.12"; 0 if it does not say
