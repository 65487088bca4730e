#pragma once
#include <mutex>

struct Context {
  bool ready = false;
  std::once_flag once;
};

__attribute__((visibility("default"))) Context *context();
__attribute__((visibility("default"))) extern bool outside_flag;
