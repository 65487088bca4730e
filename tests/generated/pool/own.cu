// A kernel that only one library has, and that reads the common module's variable.
#include "state.cuh"

extern SPACE int table;

namespace OWN(in_) {
  __global__ void read_table(int *out) { *out = table; }
} // namespace )

int OWN(own_read_)() {
  return result_of([](int *out) { OWN(in_)::read_table<<<1, 1>>>(out); });
}
