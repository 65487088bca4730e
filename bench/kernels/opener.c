// opener CORE PLUGIN [late]: opens the plugin before the core's first launch or after it, and times its
// kernels.
#include <dlfcn.h>

int main(int count, char **words) {
  int is_late = count > 3;
  void (*start)(void) = (void (*)(void))dlsym(dlopen(words[1], RTLD_NOW), "start");
  if (is_late) start();
  int (*measure)(void) = (int (*)(void))dlsym(dlopen(words[2], RTLD_NOW), "measure");
  if (!is_late) start();
  return measure();
}
