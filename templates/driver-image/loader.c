// loader IMAGE: loads a device-linked image with the driver API, runs it and checks the result.
#include <cuda.h>
#include <cudaTypedefs.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum { PARENTS = 2, CHILDREN = 3, EXPECTED = (0 + 1 + 2) + (10 + 11 + 12) };

static PFN_cuGetProcAddress_v11030 get_address;

static void *entry_point(const char *name, int version) {
  void *address = NULL;
  if (get_address(name, &address, version, CU_GET_PROC_ADDRESS_DEFAULT) != CUDA_SUCCESS || !address) {
    fprintf(stderr, "loader: the driver has no %s of version %d\n", name, version);
    exit(1);
  }
  return address;
}

// The version picks the function and its type together. dlsym(driver, "cuCtxCreate") would give the
// oldest one instead, in whose context an image with printf can fail to load.
#define CALL(name, version, ...)                                                                             \
  check(#name, ((PFN_##name##_v##version)entry_point(#name, version))(__VA_ARGS__))

static void check(const char *name, CUresult result) {
  if (result == CUDA_SUCCESS) return;
  const char *text = NULL;
  ((PFN_cuGetErrorName_v6000)entry_point("cuGetErrorName", 6000))(result, &text);
  fprintf(stderr, "loader: %s: %s\n", name, text ? text : "an unknown error");
  exit(1);
}

static int run(const char *image) {
  CUdevice device;
  CUcontext context;
  CALL(cuInit, 2000, 0);
  CALL(cuDeviceGet, 2000, &device, 0);
  CALL(cuCtxCreate, 3020, &context, 0, device);

  CUmodule module;
  CUfunction parent;
  CUdeviceptr on_device;
  CALL(cuModuleLoad, 2000, &module, image);
  CALL(cuModuleGetFunction, 2000, &parent, module, "parent");
  CALL(cuModuleGetGlobal, 3020, &on_device, NULL, module, "total");

  int children = CHILDREN, total = 0;
  void *arguments[] = {&children};
  CALL(cuLaunchKernel, 4000, parent, 1, 1, 1, PARENTS, 1, 1, 0, NULL, arguments, NULL);
  CALL(cuCtxSynchronize, 2000, );
  CALL(cuMemcpyDtoH, 3020, &total, on_device, sizeof total);
  CALL(cuCtxDestroy, 4000, context);
  return total;
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("usage: loader IMAGE\n", stderr);
    return 2;
  }
  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver) get_address = (PFN_cuGetProcAddress_v11030)dlsym(driver, "cuGetProcAddress");
  if (!get_address) {
    fprintf(stderr, "loader: no NVIDIA driver: %s\n", dlerror());
    return 1;
  }
  int total = run(argv[1]);
  if (total == EXPECTED)
    printf("%s: total %d: ok\n", argv[1], total);
  else
    printf("%s: total %d: expected %d\n", argv[1], total, EXPECTED);
  return total != EXPECTED;
}
