#include "../../examples/template-kernel/fill.cuh"
#include "library.cuh"

struct Job {
  virtual void start(int *result) { fill<<<1, 1>>>(result); }
};

__device__ int library_number() { return NUMBER; }

int OWN(run)() {
  Job job;
  Job *volatile unknown = &job; // keeps the call virtual
  return result_of([&](int *result) { unknown->start(result); });
}
