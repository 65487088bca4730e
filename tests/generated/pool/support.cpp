// Host code that both libraries hold. SET is how it sets the device up, and one FLAG_* says how it remembers
// that.
#include "context.h"
#include "pool.h"
#include <atomic>

int next_number() {
  static int last;
  return ++last;
}

#if defined FLAG_global
bool ready;
#define ONCE(work)                                                                                           \
  if (!ready) work, ready = true
#elif defined FLAG_inline
inline bool ready;
#define ONCE(work)                                                                                           \
  if (!ready) work, ready = true
#elif defined FLAG_static
static bool ready;
#define ONCE(work)                                                                                           \
  if (!ready) work, ready = true
#elif defined FLAG_thread
thread_local bool ready;
#define ONCE(work)                                                                                           \
  if (!ready) work, ready = true
#elif defined FLAG_atomic
std::atomic<bool> ready;
#define ONCE(work)                                                                                           \
  if (!ready.exchange(true)) work
#elif defined FLAG_once
std::once_flag ready;
#define ONCE(work) std::call_once(ready, [] { work; })
#elif defined FLAG_heap
#define ONCE(work)                                                                                           \
  if (!context()->ready) work, context()->ready = true
#elif defined FLAG_heap_once
#define ONCE(work) std::call_once(context()->once, [] { work; })
#elif defined FLAG_outside
#define ONCE(work)                                                                                           \
  if (!outside_flag) work, outside_flag = true
#else
#define ONCE(work) work
#endif

void prepare() { ONCE(SET(7)); }

#ifdef FLAG_object
struct Prepared {
  Prepared() { prepare(); }
  int calls = 0;
} prepared;
int count_call() { return ++prepared.calls; }
#endif
