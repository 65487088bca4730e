#include "runtime/joined/cuda_calls.h"

#include <stdlib.h>
#include <strings.h>

uint64_t context_if_any(void) {
  int (*identify)(void *, unsigned long long *) = DRIVER(cuCtxGetId, void *, unsigned long long *);
  unsigned long long id;
  return identify && !identify(NULL, &id) ? id + 1 : 0;
}

uint64_t current_context(void) {
  uint64_t context = context_if_any();
  return context || RUNTIME(cudaFree, void *)(NULL) ? context : context_if_any();
}

bool may_have_context(void) {
  int (*count_devices)(int *) = DRIVER(cuDeviceGetCount, int *);
  int count;
  return count_devices && !count_devices(&count);
}

bool loads_modules_eagerly(void) {
  const char *mode = getenv("CUDA_MODULE_LOADING"), *data_mode = getenv("CUDA_MODULE_DATA_LOADING");
  return (mode && !strcasecmp(mode, "eager")) || (data_mode && !strcasecmp(data_mode, "eager"));
}

void *create_private_stream(void) {
  enum { NON_BLOCKING = 1 };
  void *stream = NULL;
  RUNTIME(cudaStreamCreateWithFlags, void **, unsigned)(&stream, NON_BLOCKING);
  return stream;
}

KernelAttributes attributes_of_kernel(const void *stub) {
  KernelAttributes attributes = {0};
  RUNTIME(cudaFuncGetAttributes, KernelAttributes *, const void *)(&attributes, stub);
  return attributes;
}

unsigned architecture_of_device(int device) {
  enum { MAJOR = 75, MINOR = 76 };
  int major = 0, minor = 0;
  RUNTIME(cudaDeviceGetAttribute, int *, int, int)(&major, MAJOR, device);
  RUNTIME(cudaDeviceGetAttribute, int *, int, int)(&minor, MINOR, device);
  return (unsigned)(10 * major + minor);
}

unsigned current_architecture(void) {
  int device = 0;
  RUNTIME(cudaGetDevice, int *)(&device);
  return architecture_of_device(device);
}

int copy_and_wait(void *to, const void *from, size_t size, void *stream) {
  enum { BY_ADDRESSES = 4 };
  int error = RUNTIME(cudaMemcpyAsync, void *, const void *, size_t, int, void *)(to, from, size,
                                                                                  BY_ADDRESSES, stream);
  return error ? error : RUNTIME(cudaStreamSynchronize, void *)(stream);
}

bool copy_from_device(void *to, const void *from, size_t size) {
  void *stream = create_private_stream();
  int error = copy_and_wait(to, from, size, stream);
  RUNTIME(cudaStreamDestroy, void *)(stream);
  return !error;
}

void *address_of_shadow(const void *shadow) {
  void *address = NULL;
  int earlier_error = RUNTIME(cudaPeekAtLastError, void)();
  if (!RUNTIME(cudaGetSymbolAddress, void **, const void *)(&address, shadow)) return address;
  if (!earlier_error) RUNTIME(cudaGetLastError, void)();
  return NULL;
}

int exchange_capture_mode(int mode) {
  RUNTIME(cudaThreadExchangeStreamCaptureMode, int *)(&mode);
  return mode;
}
