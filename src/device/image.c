#include "device/image.h"

Modules code_of_image(const Image *image) {
  Modules all = {0};
  PUSH_ALL(all, image->modules);
  PUSH_ALL(all, image->copies);
  return all;
}
