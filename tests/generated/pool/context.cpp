// A library with no device code, which holds flags for the whole process.
#include "context.h"

bool outside_flag;

Context *context() {
  static Context *one = new Context;
  return one;
}
