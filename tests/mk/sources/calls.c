// calls STEP...: LIBRARY:FUNCTION opens the library and prints the function's result; "close" closes them
// all.
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
  void *opened[argc];
  int count = 0;
  for (int i = 1; i < argc; i++) {
    char *colon = strchr(argv[i], ':');
    if (!colon) {
      while (count) dlclose(opened[--count]);
      continue;
    }
    *colon = '\0';
    void *library = opened[count++] = dlopen(argv[i], RTLD_NOW | RTLD_GLOBAL);
    int (*function)(void) = library ? (int (*)(void))dlsym(library, colon + 1) : NULL;
    if (!function) return fprintf(stderr, "%s\n", dlerror()), 1;
    printf("%s%d", i > 1 ? " " : "", function());
  }
  puts("");
}
