// nvcc's options, as far as cudasep must know them. Others go to nvcc as they are.
#pragma once
#include "base/base.h"

enum {
  TAKES_VALUE = 1 << 0,
  JOINS_VALUE = 1 << 1, // -Dname
  OTHER_PHASE = 1 << 2, // asks for a step that cudasep has no reason to touch
  FOR_COMPILE = 1 << 3, // left out of a link's commands
  FOR_LINK = 1 << 4,    // left out of a compile's command
  INTERPRETED = 1 << 5, // cudasep acts on it, and writes its own version into each command
  NAMES_ARCH = 1 << 6,
  IMAGE_PHASE = 1 << 7, // with -dlink, asks for an image instead of an object
  FOR_HOST = 1 << 9,    // goes to the host compiler; cudasep puts it on the host link itself
  HOW_TO_RUN = 1 << 8,  // left out of a device link, whose commands cudasep runs
  SHAPES_IMAGE = 1 << 10,
  FOR_HOST_LINK = 1 << 11, // left out of a device link
  // Only nvcc itself gives this option its whole effect, or no test has shown otherwise
  // (tests/link/options.bats). An option with no row counts as such.
  NVCC_ALONE = 1 << 12,
};

typedef struct {
  const char *name; // the long spelling, by which the code refers to it
  const char *short_name;
  unsigned properties;
} NvccOption;

extern const NvccOption nvcc_options[]; // sorted by name
extern const size_t nvcc_option_count;

// The option that `word` spells, or NULL. `*value` is what follows in the same word, or NULL.
const NvccOption *find_nvcc_option(const char *word, const char **value);
