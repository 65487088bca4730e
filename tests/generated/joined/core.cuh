// What the joined libraries of joined.py share. The recorder imitates the kernels whose names start with
// read_ or bump_.
#pragma once
#include "ways.cuh"

#define EXPORTED __attribute__((visibility("default")))

struct Shape {
  __device__ virtual int sides() const = 0;
};

extern EXPORTED __device__ Shape *shape;
extern EXPORTED __constant__ int scale;
extern EXPORTED __managed__ int level;
extern EXPORTED __constant__ int steps[8];
extern EXPORTED __device__ int (*hook)(int);
__device__ int next_count();
__device__ int remembered(bool stores, int value);
__device__ int sum_of(const int *values, int count);
__device__ int next_tally();

inline __device__ int next_ticket() {
  static int ticket;
  return ++ticket;
}

#define PASTE(a, b) a##_##b
#define ENTRY_OF(library, name) PASTE(library, name)
#define ENTRY(name) extern "C" EXPORTED int ENTRY_OF(LIBRARY, name)(int value)
