#include "common.cuh"

__global__ void longest_kernel(int count, int *result) {
  int n = 1 + blockIdx.x * blockDim.x + threadIdx.x;
  if (n <= count) atomicMax(result, steps(n));
}

static PyObject *longest(PyObject *, PyObject *arguments) { return reduce(longest_kernel, arguments); }

static PyMethodDef methods[] = {
    {"longest", longest, METH_VARARGS, "The largest of the step counts of 1..count."}, {}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "peaks", nullptr, 0, methods};

PyMODINIT_FUNC PyInit_peaks() { return PyModule_Create(&definition); }
