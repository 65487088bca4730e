#include "runtime/joined/loader.h"

#include <pthread.h>

#ifndef CUDASEP_STUB
Loader loader;
#endif

static pthread_mutex_t loader_lock = PTHREAD_MUTEX_INITIALIZER;

void lock_loader(void) { pthread_mutex_lock(&loader_lock); }
void unlock_loader(void) { pthread_mutex_unlock(&loader_lock); }

// The lock makes the first use wait for an image that is being replaced.
void note_use(void) {
  if (LOAD(loader.is_used)) return;
  lock_loader();
  STORE(loader.is_used, 1);
  unlock_loader();
}
