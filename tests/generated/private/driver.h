// The start of the program's source. It runs the written programs whose seeds are its arguments, one to a
// line.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef SCOPE
static void *plugin(const char *name) {
  char path[32];
  snprintf(path, sizeof path, "./lib%s.so", name);
  void *handle = dlopen(path, SCOPE);
  if (!handle) exit(puts(dlerror()));
  return handle;
}
#define ENTER(library, entry, x) ((void (*)(int))dlsym(plugin(library), #entry))(x)
#else
static void *plugin(const char *) { return nullptr; }
#define ENTER(library, entry, x) entry(x)
#endif

static void open_early();
static void run_program(int seed);

int main(int count, char **seeds) {
  setvbuf(stdout, nullptr, _IONBF, 0);
  open_early();
  for (int i = 1; i < count; i++) {
    printf("%s:", seeds[i]);
    run_program(atoi(seeds[i]));
    puts(" end");
  }
}
