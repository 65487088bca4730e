// Common code whose host data describes its device state.
__constant__ int factor;
bool uploaded;

void upload_once() {
  const int seven = 7;
  if (!uploaded) cudaMemcpyToSymbol(factor, &seven, sizeof seven);
  uploaded = true;
}

__device__ int scaled(int value) { return factor * value; }
