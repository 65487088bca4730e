#include "common.cuh"

constexpr int BLOCK = 256, MAX_COUNT = 1000000;

__device__ int steps(long long n) {
  int taken = 0;
  for (; n > 1; taken++) n = n % 2 ? 3 * n + 1 : n / 2;
  return taken;
}

PyObject *reduce(void (*kernel)(int, int *), PyObject *arguments) {
  int count, result = 0, *on_device = nullptr;
  if (!PyArg_ParseTuple(arguments, "i", &count)) return nullptr;
  if (count < 1 || count > MAX_COUNT)
    return PyErr_Format(PyExc_ValueError, "count must be 1 to %d", MAX_COUNT);
  cudaError_t error = cudaMalloc(&on_device, sizeof result);
  if (!error) error = cudaMemset(on_device, 0, sizeof result);
  if (!error) {
    kernel<<<(count + BLOCK - 1) / BLOCK, BLOCK>>>(count, on_device);
    error = cudaGetLastError();
  }
  if (!error) error = cudaMemcpy(&result, on_device, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(on_device);
  return error ? PyErr_Format(PyExc_RuntimeError, "%s", cudaGetErrorString(error)) : PyLong_FromLong(result);
}
