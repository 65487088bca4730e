#pragma once

// Adds `step` times the weight to the one counter, and returns its new value.
__device__ int add_to_tally(int step);
