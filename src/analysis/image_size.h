// Host code reaches data by 32-bit offsets, so an image of 2 GiB breaks the host link, with a message that
// names no cause.
#pragma once
#include "base/base.h"

typedef struct {
  const char *arch;
  uint64_t bytes;
} ImageSize;

typedef VECTOR(ImageSize) ImageSizes;

// Warns from 1.75 GiB on, and fails from 2 GiB on unless `allows_large`.
void check_image_size(ImageSizes sizes, bool allows_large);
