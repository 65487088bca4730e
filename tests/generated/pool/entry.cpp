// A library's entry point. One IDIOM_* says what it does, and READ how it reads the variable.
#include "pool.h"

void prepare();
int count_call();

#ifdef IDIOM_override
API int overridable() { return READ(); }
#endif

extern "C" API int OWN(run_)() {
#if defined IDIOM_guard
  prepare();
  return READ();
#elif defined IDIOM_started_once
  if (NUMBER == STARTER) prepare();
  return READ();
#elif defined IDIOM_setter
  SET(10 * NUMBER);
  return READ();
#elif defined IDIOM_default_first
  int before = READ();
  SET(10 * NUMBER);
  return 100 * before + READ();
#elif defined IDIOM_counter
  return common_bump();
#elif defined IDIOM_host_counter
  return READ() + next_number();
#elif defined IDIOM_global_object
  return 10 * count_call() + READ();
#elif defined IDIOM_header_counter
  return OWN(header_bump_)();
#elif defined IDIOM_header_setter
  return OWN(header_set_and_read_)(10 * NUMBER);
#elif defined IDIOM_override
  return overridable();
#endif
}
