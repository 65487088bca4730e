#pragma once
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

template <class Work> double microseconds(Work work) {
  auto start = std::chrono::steady_clock::now();
  work();
  if (cudaDeviceSynchronize() || cudaGetLastError()) std::exit(1);
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

// Prints the time of the first run, which loads the code, and the median of the later ones.
// The caller has made the context.
template <class First, class Later> void report(First first, Later later) {
  double loading = microseconds(first), times[21];
  for (double &time : times) time = microseconds(later);
  std::sort(times, times + 21);
  std::printf("%.0f %.0f\n", loading, times[10]);
}
