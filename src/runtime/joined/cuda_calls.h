// What the carried code asks of the CUDA runtime. It looks each function up by name, which takes the loader's
// lock, so the caller must hold none.
#pragma once
#include "runtime/driver_calls.h"

CARRIED void *runtime_function(void **cache, const char *name); // aborts if there is none

// RUNTIME(cudaFree, void *)(memory) calls a function that returns a status.
#define RUNTIME(name, ...) LOOKED_UP(runtime_function, name, __VA_ARGS__)

// A number for this thread's context, which is made if need be. It is never used again, and is 0 after a
// failure.
CARRIED uint64_t current_context(void);

CARRIED uint64_t context_if_any(void); // the same, and 0 if there is none
CARRIED bool may_have_context(void);   // false only if the driver has not been started

CARRIED bool loads_modules_eagerly(void); // as with CUDA_MODULE_LOADING=EAGER

// It waits for no other stream, and no other waits for it.
CARRIED void *create_private_stream(void);
CARRIED int copy_and_wait(void *to, const void *from, size_t size, void *stream); // returns the status

// These wait for no kernel, and leave no error behind for the program.
CARRIED bool copy_from_device(void *to, const void *from, size_t size);
CARRIED void *address_of_shadow(const void *shadow); // NULL after a failure

// In the relaxed mode, this thread may call CUDA although a stream is being captured. Returns the former
// mode.
enum { RELAXED_CAPTURE = 2 };
CARRIED int exchange_capture_mode(int mode);

CARRIED unsigned current_architecture(void); // 90 for sm_90
CARRIED unsigned architecture_of_device(int device);

// The start of the runtime's cudaFuncAttributes.
typedef struct {
  size_t shared_memory, constant_memory, stack;
  int thread_limit, registers;
  char rest[512];
} KernelAttributes;

CARRIED KernelAttributes attributes_of_kernel(const void *stub); // zeros after a failure
