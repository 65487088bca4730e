// Does what its arguments say, and prints each call's result. With LINKED, all the sources are in
// ./libone.so.
//   LIBRARY_NAME=VALUE calls that function, and opens ./libLIBRARY.so first if need be
//   +LIBRARY only opens it      &LIBRARY opens it and counts, in a thread      wait joins those
//   start makes a context       reset resets the device      device=N picks one
//   unload closes libone.so, which resets its variables      end does that too, and ends the line
//   launch=N and write=N choose among ways.cuh      green moves into a green context
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *one_library;

static void unload(void) {
  if (one_library) dlclose(one_library);
  one_library = NULL;
}

static void *open_library(const char *step) {
#ifdef LINKED
  if (!one_library && !(one_library = dlopen("./libone.so", RTLD_NOW)))
    exit(fprintf(stderr, "%s\n", dlerror()));
  return one_library;
#else
  char path[64];
  snprintf(path, sizeof path, "./lib%.*s.so", (int)strcspn(step, "_"), step);
  void *library = dlopen(path, RTLD_NOW | (getenv("GLOBAL") ? RTLD_GLOBAL : RTLD_LOCAL));
  if (!library) exit(fprintf(stderr, "%s\n", dlerror()));
  return library;
#endif
}

static int call(const char *name, int value) {
  return ((int (*)(int))dlsym(open_library(name), name))(value);
}

static void *count_in_thread(void *library) {
  char name[64];
  snprintf(name, sizeof name, "%s_count", (char *)library);
  if (call(name, 0) < 0) exit(1);
  return NULL;
}

static void start_thread(pthread_t *thread, char *library) {
#ifdef LINKED
  open_library(library);
#endif
  pthread_create(thread, NULL, count_in_thread, library);
}

// Tells the libraries that their graphs are of no more use.
static void note_new_context(void) {
  static int count;
  char text[16];
  snprintf(text, sizeof text, "%d", ++count);
  setenv("CONTEXT", text, 1);
}

#define DRIVER(name, ...)                                                                                    \
  if (((__typeof__(name) *)dlsym(dlopen("libcuda.so.1", RTLD_NOW), #name))(__VA_ARGS__)) exit(2)

static void enter_green_context(void) {
#if CUDA_VERSION >= 12040
  CUdevResource all, part;
  CUdevResourceDesc description;
  CUgreenCtx green;
  CUcontext context;
  cudaFree(NULL);
  DRIVER(cuDeviceGetDevResource, 0, &all, CU_DEV_RESOURCE_TYPE_SM);
  DRIVER(cuDevSmResourceSplitByCount, &part, &(unsigned){1}, &all, NULL, 0, 16);
  DRIVER(cuDevResourceGenerateDesc, &description, &part, 1);
  DRIVER(cuGreenCtxCreate, &green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
  DRIVER(cuCtxFromGreenCtx, &context, green);
  DRIVER(cuCtxSetCurrent, context);
#endif
}

int main(int argc, char **argv) {
  pthread_t threads[16];
  int running = 0;
  for (char **step = argv + 1; step < argv + argc; step++) {
    char *value = strchr(*step, '=');
    if (value) *value++ = 0;
    if (!strcmp(*step, "reset") || !strcmp(*step, "green")) note_new_context();
    if (**step == '+')
      open_library(*step + 1);
    else if (**step == '&')
      start_thread(&threads[running++], *step + 1);
    else if (!strcmp(*step, "wait"))
      while (running) pthread_join(threads[--running], NULL);
    else if (!strcmp(*step, "start"))
      cudaFree(NULL);
    else if (!strcmp(*step, "reset"))
      cudaDeviceReset();
    else if (!strcmp(*step, "unload"))
      unload();
    else if (!strcmp(*step, "end"))
      unload(), unsetenv("launch"), unsetenv("write"), puts("");
    else if (!strcmp(*step, "green"))
      enter_green_context();
    else if (!strcmp(*step, "launch") || !strcmp(*step, "write"))
      setenv(*step, value, 1);
    else if (!strcmp(*step, "device"))
      cudaSetDevice(atoi(value));
    else
      printf("%d ", call(*step, value ? atoi(value) : 0));
  }
}
