// The keys under which the cache holds what ptxas and the host compiler made. A key covers everything that
// the step reads. Where that cannot be known, the step has no key, and runs.
#pragma once
#include "link/compile/steps.h"
#include "link/nvidia/real_compiler.h"

// Both say whether the step has a key.
bool assembly_key(const CompileStep *step, const char *toolkit_version, const char *ptx_file, Digest *key);
// `source` is what cudafe++ wrote, and `preprocessed` is that with its headers.
bool host_key(const RealCompile *real, const char *source, const char *preprocessed, Digest *key);

// Stands for the host code that cudafe++ wrote, without its layout, and is quick to make. Code whose outline
// is new has a new key too.
Digest outline_key(const char *source);
