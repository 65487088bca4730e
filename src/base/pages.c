#include "base/pages.h"

#include <sys/mman.h>
#include <unistd.h>

bool inputs_are_mapped;

void forget_pages(Bytes input) {
  size_t skipped = -(uintptr_t)input.data % (size_t)getpagesize();
  if (inputs_are_mapped && input.size >= SMALLEST_MAPPING && skipped < input.size)
    madvise((void *)(input.data + skipped), input.size - skipped, MADV_DONTNEED);
}
