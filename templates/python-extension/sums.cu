#include "common.cuh"

__global__ void total_kernel(int count, int *result) {
  int n = 1 + blockIdx.x * blockDim.x + threadIdx.x;
  if (n <= count) atomicAdd(result, steps(n));
}

static PyObject *total(PyObject *, PyObject *arguments) { return reduce(total_kernel, arguments); }

static PyMethodDef methods[] = {{"total", total, METH_VARARGS, "The sum of the step counts of 1..count."},
                                {}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "sums", nullptr, 0, methods};

PyMODINIT_FUNC PyInit_sums() { return PyModule_Create(&definition); }
