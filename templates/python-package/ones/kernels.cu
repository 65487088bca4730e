#include <Python.h>

#include <core.cuh>

static __global__ void add_step(int *result) { *result = add_to_tally(1); }

static PyObject *add(PyObject *, PyObject *) {
  int *result, value = 0;
  cudaMalloc(&result, sizeof value);
  add_step<<<1, 1>>>(result);
  cudaMemcpy(&value, result, sizeof value, cudaMemcpyDeviceToHost);
  cudaFree(result);
  cudaError_t error = cudaGetLastError();
  return error ? PyErr_Format(PyExc_RuntimeError, "%s", cudaGetErrorString(error)) : PyLong_FromLong(value);
}

// It only launches, so it can be captured in a graph.
static PyObject *add_into(PyObject *, PyObject *arguments) {
  unsigned long long result, stream;
  if (!PyArg_ParseTuple(arguments, "KK", &result, &stream)) return nullptr;
  add_step<<<1, 1, 0, reinterpret_cast<cudaStream_t>(stream)>>>(reinterpret_cast<int *>(result));
  if (cudaError_t error = cudaGetLastError())
    return PyErr_Format(PyExc_RuntimeError, "%s", cudaGetErrorString(error));
  Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"add", add, METH_NOARGS, "Adds to the core's counter, and returns it."},
    {"add_into", add_into, METH_VARARGS, "The same in a stream: add_into(address of an int, stream)."},
    {}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "kernels", nullptr, -1, methods};

PyMODINIT_FUNC PyInit_kernels() { return PyModule_Create(&module); }
