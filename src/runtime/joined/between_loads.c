#include "runtime/joined/between_loads.h"

#include "runtime/joined/loader.h"
#include <dlfcn.h>
#include <pthread.h>

typedef struct {
  void (*work)(void *context);
  void *context;
} PendingWork;

// Not a thread-local variable: before glibc 2.39, opening a library that has one slows every later access to
// the process's others.
static PendingWork *pending_work_of_thread(void) {
  static Map by_thread;
  lock_loader();
  PendingWork *pending = map_get(&by_thread, pthread_self());
  if (!pending) map_put(&by_thread, pthread_self(), pending = CREATE(PendingWork));
  unlock_loader();
  return pending;
}

static __attribute__((used)) void *cudasep_run_pending_work(void) {
  PendingWork *pending = pending_work_of_thread(), taken = *pending;
  pending->work = NULL;
  if (taken.work) taken.work(taken.context);
  return pending;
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
  *pending_work_of_thread() = (PendingWork){work, context};
  // A program cannot be opened by its name.
  if (!dlsym(library ? library : RTLD_DEFAULT, BETWEEN_LOADS_SYMBOL) || !library)
    dlerror(); // the program must not take this for a failure of its own
  cudasep_run_pending_work();
}
