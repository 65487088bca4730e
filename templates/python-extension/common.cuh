// Common code: each module has its own copy.
#pragma once
#include <Python.h>

// The number of Collatz steps from n down to 1.
__device__ int steps(long long n);

// Runs `kernel` with one thread for each of 1..count, and returns its result or raises an exception.
PyObject *reduce(void (*kernel)(int count, int *result), PyObject *arguments);
