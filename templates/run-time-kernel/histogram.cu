// A C++ library with device state. It knows nothing of the kernels that will call it.
enum { BIN_COUNT = 4 };

static __device__ int bins[BIN_COUNT];
static __constant__ float bin_width = 1;

// With extern "C", a kernel in another language can name it.
extern "C" __device__ void record(float value) {
  atomicAdd(&bins[min(int(value / bin_width), BIN_COUNT - 1)], 1);
}

extern "C" int set_bin_width(float width) { return cudaMemcpyToSymbol(bin_width, &width, sizeof width); }

extern "C" int read_bins(int *counts) { return cudaMemcpyFromSymbol(counts, bins, sizeof bins); }
