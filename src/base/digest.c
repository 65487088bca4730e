#include "base/digest.h"

#include "base/text.h"
#include <inttypes.h>

// From libxxhash.so.0. Declared here, so that building needs no header of it.
Digest XXH3_128bits(const void *data, size_t size);

void digest_bytes(Digest *digest, Bytes bytes) {
  const Digest both[] = {*digest, XXH3_128bits(bytes.data, bytes.size)};
  *digest = XXH3_128bits(both, sizeof both);
}

void digest_text(Digest *digest, const char *text) { digest_bytes(digest, bytes_of_text(text)); }

void digest_number(Digest *digest, uint64_t number) {
  digest_bytes(digest, bytes_of(&number, sizeof number));
}

Digest digest_of(Bytes bytes) {
  Digest digest = {0};
  digest_bytes(&digest, bytes);
  return digest;
}

Digest digest_of_text(const char *text) { return digest_of(bytes_of_text(text)); }

bool same_digest(Digest a, Digest b) { return a.low == b.low && a.high == b.high; }

const char *digest_name(Digest digest) {
  return format("%016" PRIx64 "%016" PRIx64, digest.high, digest.low);
}
