#include <cstdio>
#include <dlfcn.h>

int main() {
  void *plugin = dlopen("./plugin.so", RTLD_NOW);
  auto run = reinterpret_cast<int (*)()>(plugin ? dlsym(plugin, "run_a") : nullptr);
  if (!run) {
    std::fprintf(stderr, "%s\n", dlerror());
    return 1;
  }
  std::printf("the plugin returns %d\n", run());
}
