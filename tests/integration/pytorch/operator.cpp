// Compiled once for each extension: offers its RUN function as torch.ops.LIBRARY.run.
#include <torch/library.h>

extern "C" int RUN();

static int64_t run() { return RUN(); }

#define OPERATORS_OF(name) TORCH_LIBRARY(name, operators)
OPERATORS_OF(LIBRARY) { operators.def("run", run); }
