// host PLUGIN...: runs each plugin, then makes a launch fail and looks for the error.
#include "plugin.h"
#include <cstdio>
#include <dlfcn.h>

constexpr int COUNT = 4, TOO_MANY_THREADS = 4096;

static bool computes(const Plugin &opened, int *on_device) {
  const int input[COUNT] = {3, 4, 5, 6};
  int output[COUNT] = {};
  cudaError_t error = cudaMemcpy(on_device, input, sizeof input, cudaMemcpyHostToDevice);
  if (!error) error = opened.launch(on_device, COUNT);
  if (!error) error = cudaMemcpy(output, on_device, sizeof output, cudaMemcpyDeviceToHost);
  std::printf("  %d %d %d %d (%s)\n", output[0], output[1], output[2], output[3], cudaGetErrorString(error));
  for (int i = 0; i < COUNT; i++)
    if (output[i] != opened.expected(input[i])) return false;
  return !error;
}

// The last error belongs to a runtime. With the static one, the plugin and the host each have their own.
static bool reports_errors(const Plugin &opened, int *on_device) {
  cudaError_t returned = opened.launch(on_device, TOO_MANY_THREADS);
  bool seen = cudaGetLastError() != cudaSuccess;
  std::printf("  a bad launch returns error %d, which the host's runtime %s\n", returned,
              seen ? "sees" : "does not see");
  return returned != cudaSuccess && seen == ONE_RUNTIME;
}

static bool works(const char *path, int *on_device) {
  void *library = dlopen(path, RTLD_NOW);
  auto *opened = static_cast<const Plugin *>(library ? dlsym(library, "plugin") : nullptr);
  if (!opened) {
    std::fprintf(stderr, "host: %s\n", dlerror());
    return false;
  }
  std::printf("%s\n", path);
  bool right = computes(*opened, on_device);
  return reports_errors(*opened, on_device) && right;
}

int main(int argc, char **argv) {
  void *on_device;
  if (cudaError_t error = cudaMalloc(&on_device, COUNT * sizeof(int))) {
    std::fprintf(stderr, "host: %s\n", cudaGetErrorString(error));
    return 1;
  }
  bool right = argc > 1;
  for (int i = 1; i < argc; i++) right &= works(argv[i], static_cast<int *>(on_device));
  cudaFree(on_device);
  std::puts(right ? "ok" : "wrong");
  return !right;
}
