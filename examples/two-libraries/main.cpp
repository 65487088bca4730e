#include <cstdio>

extern "C" int run_a();
extern "C" int run_b();

int main() {
  int a = run_a();
  std::printf("Running A: %d\n", a);
  int b = run_b();
  std::printf("Running B: %d\n", b);
  return a < 0 || b < 0;
}
