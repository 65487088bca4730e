// Loads PTX through a driver that it opens by hand, as language bindings do. CREATE_CONTEXT is the name
// that it looks up. cuda.h would add the version suffix; dlsym does not.
#include <dlfcn.h>
#include <stdio.h>

int main(void) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW), *context, *module;
  if (!driver) {
    fprintf(stderr, "%s\n", dlerror());
    return 1;
  }
  int (*init)(unsigned) = dlsym(driver, "cuInit");
  int (*create_context)(void **, unsigned, int) = dlsym(driver, CREATE_CONTEXT);
  int (*load_module)(void **, const char *) = dlsym(driver, "cuModuleLoad");
  if (init(0) || create_context(&context, 0, 0)) {
    fputs("cannot create a context on GPU 0\n", stderr);
    return 1;
  }
  int error = load_module(&module, "greet.ptx");
  printf("cuModuleLoad returns %d\n", error);
  return error != 0;
}
