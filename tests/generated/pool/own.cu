// A kernel that only one library has, and that reads the common module's variable.
#include "state.cuh"

extern SPACE int table;

#define SCOPE OWN(in_)
namespace SCOPE {
__global__ void read_table(int *out) { *out = table; }
} // namespace SCOPE

int OWN(own_read_)() {
  return result_of([](int *out) { SCOPE::read_table<<<1, 1>>>(out); });
}
