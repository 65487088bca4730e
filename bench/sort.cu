// Runs one unit of device-link-workload.
#include "stopwatch.cuh"

namespace unit1 {
struct Payload;
void process(void *work, size_t size, int *keys, int *results, Payload *payloads, Payload *sorted, int count);
} // namespace unit1

int main() {
  constexpr int most = 1 << 22;
  int *data;
  if (cudaMalloc(&data, 12 * most * sizeof(int)) || cudaMemset(data, 1, 4 * most * sizeof(int))) return 1;
  auto process = [=](int count) {
    unit1::process(data + 4 * most, 8 * most * sizeof(int), data, data + most,
                   (unit1::Payload *)(data + 2 * most), (unit1::Payload *)(data + 3 * most), count);
  };
  report([=] { process(1); }, [=] { process(most); });
}
