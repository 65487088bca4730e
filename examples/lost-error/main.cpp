#include <cstdio>
#include <cuda_runtime_api.h>

extern "C" void launch_too_many_threads();

int main() {
  launch_too_many_threads();
  std::puts(cudaPeekAtLastError() == cudaSuccess ? "the caller sees no error" : "the caller sees the error");
}
