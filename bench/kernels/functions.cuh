// The core's device functions, each with the number of times that a thread calls it.
#pragma once

// clang-format off
#define EACH_FUNCTION(DO) \
  DO(one_constant, 4096) \
  DO(eight_constants, 1024) \
  DO(many_constants, 256) \
  DO(many_constants_once, 1) \
  DO(polynomial, 256) \
  DO(polynomial_once, 1) \
  DO(polynomial_of_doubles, 128) \
  DO(polynomial_of_any_degree, 64) \
  DO(table_with_initializer, 256) \
  DO(table_by_thread, 256) \
  DO(stencil, 1) \
  DO(structure, 512) \
  DO(structure_once, 1) \
  DO(structures, 32) \
  DO(device_variable, 1024) \
  DO(device_table, 256) \
  DO(counter, 1024) \
  DO(shared_memory, 256) \
  DO(shared_tile, 32) \
  DO(block_sum, 128) \
  DO(wide_division, 32) \
  DO(math_library, 32) \
  DO(recursion, 32) \
  DO(never_inlined, 512)
// clang-format on

#define DECLARE(name, calls) __device__ float name(float x);
EACH_FUNCTION(DECLARE)
