// What nvcc's generated code knows of the CUDA runtime, which no public header declares.
#pragma once
#include <stddef.h>

enum { WRAPPER_MAGIC_NUMBER = 0x466243b1, MODULE_WRAPPER = 1, IMAGE_WRAPPER = 2 };

typedef struct {
  int magic, version;
  const void *fatbin;
  const void **modules; // for an image: the fat binaries that it was linked from, and then NULL
} Wrapper;

// A module's function that registers its stubs and shadows with an image.
typedef void (*Callback)(void **handle);

typedef void KernelRegistrar(void **handle, const void *stub, const char *function, const char *name,
                             int thread_limit, void *, void *, void *, void *, void *);
typedef void VariableRegistrar(void **handle, void *shadow, const char *address, const char *name,
                               int is_extern, size_t size, int is_constant, int is_global);

// NOLINTBEGIN(bugprone-reserved-identifier)
#pragma GCC visibility push(default)
void **__cudaRegisterFatBinary(const Wrapper *image);
void __cudaRegisterFatBinaryEnd(void **handle);
void __cudaUnregisterFatBinary(void **handle);
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier)
