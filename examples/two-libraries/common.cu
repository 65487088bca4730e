// Device-linked into both libraries.
__device__ int add_offset(int value) { return value + 123; }
