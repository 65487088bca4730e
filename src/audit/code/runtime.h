// Which CUDA runtime a linked file uses: a static copy of its own, or a shared library. A runtime knows only
// the kernels that were registered with it, so the checks must tell them apart.
#pragma once
#include "policy/rule.h"

RuntimeKind runtime_of(const Binary *binary);
