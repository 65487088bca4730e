#include "runtime/joined/between_loads.h"

#include <dlfcn.h>

static _Thread_local struct {
  void (*work)(void *context);
  void *context;
} pending;

static __attribute__((used)) void *cudasep_run_pending_work(void) {
  void (*work)(void *) = pending.work;
  pending.work = NULL;
  if (work) work(pending.context);
  return &pending;
}

#ifdef CUDASEP_STUB
__asm__(".weak " BETWEEN_LOADS_SYMBOL "\n.type " BETWEEN_LOADS_SYMBOL ", %gnu_indirect_function\n"
        ".set " BETWEEN_LOADS_SYMBOL ", cudasep_run_pending_work");
#endif

// dlsym holds the loader's lock while it runs the resolver of an indirect function.
void run_between_loads(void (*work)(void *context), void *context) {
  Dl_info own = {0};
  dladdr((const void *)run_between_loads, &own);
  void *library = dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  pending.work = work;
  pending.context = context;
  // A program cannot be opened by its name.
  if (!dlsym(library ? library : RTLD_DEFAULT, BETWEEN_LOADS_SYMBOL) || !library)
    dlerror(); // the program must not take this for a failure of its own
  cudasep_run_pending_work();
}
