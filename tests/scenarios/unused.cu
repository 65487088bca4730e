// An archive member that no host code refers to.
__global__ void never_launched(int *result) { *result = -7; }
