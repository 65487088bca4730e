// user LIBRARY prints the library's cudasep_ptx().
// user LIBRARY KERNEL.ptx links the kernel with it and prints its results, and does so again after a reset.
#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NAME_OF(function) #function
#define DRIVER(function, ...)                                                                                \
  if (((__typeof__(function) *)dlsym(dlopen("libcuda.so.1", RTLD_NOW), NAME_OF(function)))(__VA_ARGS__))     \
  exit(fprintf(stderr, #function " fails\n"))

static void *library;

static int call(const char *name, int value) { return ((int (*)(int))dlsym(library, name))(value); }

static void *ask_for_text(void *unused) {
  (void)unused;
  return ((void *(*)(void))dlsym(library, "cudasep_ptx"))();
}

// Threads that ask at once must all get the one text.
static char *text_from_threads(void) {
  pthread_t threads[4];
  void *texts[4];
  for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, ask_for_text, NULL);
  for (int i = 0; i < 4; i++) pthread_join(threads[i], &texts[i]);
  for (int i = 0; i < 4; i++)
    if (!texts[i] || texts[i] != ask_for_text(NULL)) exit(1);
  return texts[0];
}

static void use_kernel(const char *path) {
  call("make_shape", 0);
  char *text = text_from_threads();
  CUlinkState link;
  CUmodule module;
  CUfunction kernel;
  CUdeviceptr memory;
  void *cubin;
  DRIVER(cuLinkCreate, 0, NULL, NULL, &link);
  DRIVER(cuLinkAddFile, link, CU_JIT_INPUT_PTX, path, 0, NULL, NULL);
  DRIVER(cuLinkAddData, link, CU_JIT_INPUT_PTX, text, strlen(text) + 1, "library", 0, NULL, NULL);
  DRIVER(cuLinkComplete, link, &cubin, NULL);
  DRIVER(cuModuleLoadData, &module, cubin);
  DRIVER(cuModuleGetFunction, &kernel, module, "use");
  DRIVER(cuMemAlloc, &memory, 2 * sizeof(int));
  for (int gain = 7; gain <= 9; gain += 2) {
    int results[2];
    call("set_gain", gain);
    DRIVER(cuLaunchKernel, kernel, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&memory}, NULL);
    DRIVER(cuMemcpyDtoH, results, memory, sizeof results);
    printf("%s%d %d %d", gain == 7 ? "" : " ", results[0], call("read_calls", 0), results[1]);
  }
}

int main(int argc, char **argv) {
  library = dlopen(argv[1], RTLD_NOW);
  if (!library) return fprintf(stderr, "%s\n", dlerror());
  if (argc == 2) {
    const char *text = ask_for_text(NULL);
    return !text || puts(text) < 0;
  }
  use_kernel(argv[2]);
  printf(" | ");
  if (!dlsym(library, "cudaDeviceReset")) return 0; // the library has a static runtime
  call("cudaDeviceReset", 0);
  use_kernel(argv[2]);
}
