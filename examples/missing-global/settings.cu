namespace settings {
// The namespace gives this variable a mangled name in the image.
__device__ int threshold = 42;
} // namespace settings

extern "C" __global__ void clamp(int *value) { *value = min(*value, settings::threshold); }
