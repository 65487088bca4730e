#include <cstdio>

extern "C" int run_a();
extern "C" int run_b();

// The second call of run_a shows whether run_b disturbed its state.
int main() {
  std::printf("%d", run_a());
  std::printf(" %d", run_b());
  std::printf(" %d\n", run_a());
}
