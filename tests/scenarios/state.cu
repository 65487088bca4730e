// Device state that both libraries hold, and the host function that fills it.
__constant__ int factor;
__device__ int tally;

void upload_factor(int value) { cudaMemcpyToSymbol(factor, &value, sizeof value); }

__device__ int add_to_tally(int amount) { return tally += amount; }
