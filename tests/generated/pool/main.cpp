// Calls FIRST, SECOND and FIRST again. With PLUGINS, as dlopen's flags, it opens each library just before
// that.
#include <cstdio>
#include <dlfcn.h>

#ifdef IDIOM_override
int overridable() { return 60; }
#endif

#define TEXT(word) #word
#define JOIN(a, b) a##b
#ifdef PLUGINS
#define RUN(library)                                                                                         \
  ((int (*)())dlsym(dlopen("./lib" TEXT(library) ".so", RTLD_NOW | PLUGINS), "run_" TEXT(library)))()
#else
extern "C" int run_a(), run_b();
#define RUN(library) JOIN(run_, library)()
#endif

int main() {
  int first = RUN(FIRST), second = RUN(SECOND);
  std::printf("%d %d %d", first, second, RUN(FIRST));
}
