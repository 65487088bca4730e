// Each plugin is closed and opened again while the other stays open and offers its symbols to all.
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

static void *open_and_run(const char *file, const char *entry) {
  void *plugin = dlopen(file, RTLD_LAZY | RTLD_GLOBAL);
  if (!plugin) std::abort();
  std::printf("%d;", reinterpret_cast<int (*)()>(dlsym(plugin, entry))());
  return plugin;
}

int main() {
  void *a = open_and_run("liba.so", "run_a");
  void *b = open_and_run("libb.so", "run_b");
  dlclose(a);
  a = open_and_run("liba.so", "run_a");
  dlclose(b);
  b = open_and_run("libb.so", "run_b");
  dlclose(a);
  dlclose(b);
}
