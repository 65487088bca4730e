// Does what its arguments say, as Python would with modules. NAME stands for ./libNAME.so and its run_NAME.
//   +NAME opens it    -NAME closes it    NAME calls it, and prints the result
//   &NAME opens it in a thread    wait joins those    fork goes on in a child
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *open_with(const char *name, int flags) {
  char path[256];
  snprintf(path, sizeof path, "./lib%s.so", name);
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | flags);
  if (library) return library;
  fprintf(stderr, "%s: %s\n", path, dlerror());
  exit(1);
}

static void *open_library(void *name) { return open_with(name, 0); }

static void *find_library(const char *name) {
  void *library = open_with(name, RTLD_NOLOAD);
  dlclose(library);
  return library;
}

static void call(const char *name) {
  static const char *separator = "";
  char function[256];
  snprintf(function, sizeof function, "run_%s", name);
  printf("%s%d", separator, ((int (*)(void))dlsym(find_library(name), function))());
  separator = " ";
}

int main(int argc, char **argv) {
  pthread_t threads[16];
  int running = 0, status = 0;
  for (char **step = argv + 1; step < argv + argc; step++) {
    if (**step == '+')
      open_library(*step + 1);
    else if (**step == '-')
      dlclose(find_library(*step + 1));
    else if (**step == '&')
      pthread_create(&threads[running++], NULL, open_library, *step + 1);
    else if (!strcmp(*step, "wait"))
      while (running) pthread_join(threads[--running], NULL);
    else if (strcmp(*step, "fork") != 0)
      call(*step);
    else if (fork())
      return wait(&status) < 0 || status;
  }
  puts("");
}
