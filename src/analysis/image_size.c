#include "analysis/image_size.h"

enum { MIB = 1 << 20, WARNING_MIB = 1792, LIMIT_MIB = 2048 };

void check_image_size(ImageSizes sizes, bool allows_large) {
  uint64_t total = 0;
  Strings shares = {0};
  EACH_REF(size, sizes) {
    total += size->bytes;
    PUSH(shares, format("%s: %" PRIu64 " MiB", size->arch, size->bytes / MIB));
  }
  if (total / MIB < WARNING_MIB) return;
  bool too_large = total / MIB >= LIMIT_MIB;
  const char *message =
      format("the device image is %" PRIu64
             " MiB (%s), %s the 2 GiB that a host link can span; link for fewer architectures, compress it "
             "(-Xfatbin -compress-all), split the library, or leave the device link to cudasep-link",
             total / MIB, join(shares, ", "), too_large ? "past" : "near");
  if (too_large && !allows_large) fail("%s", message);
  warn("%s", message);
}
