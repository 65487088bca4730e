// What nvcc's generated code knows of the CUDA runtime, which no public header declares. Like the other
// headers of this folder, it is compiled into users' libraries, and needs nothing but libc and that runtime.
#pragma once

enum { WRAPPER_MAGIC_NUMBER = 0x466243b1, MODULE_WRAPPER = 1, IMAGE_WRAPPER = 2 };

typedef struct {
  int magic, version;
  const void *fatbin;
  const void **modules; // for an image: the fat binaries that it was linked from, and then NULL
} Wrapper;

// A module's function that registers its stubs and shadows with an image.
typedef void (*Callback)(void **handle);

// NOLINTBEGIN(bugprone-reserved-identifier)
#pragma GCC visibility push(default)
void **__cudaRegisterFatBinary(const Wrapper *image);
void __cudaRegisterFatBinaryEnd(void **handle);
void __cudaUnregisterFatBinary(void **handle);
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier)
