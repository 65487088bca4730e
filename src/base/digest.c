#include "base/digest.h"

#include "base/text.h"
#include <inttypes.h>
#include <xxhash.h>

// Digests are stored in linked files, so every build of cudasep must compute the same ones.
#if XXH_VERSION_NUMBER < 800
#error "cudasep needs xxHash 0.8 or later: XXH3's digests were different before that"
#endif

static Digest hash(const void *data, size_t size) {
  XXH128_hash_t value = XXH3_128bits(data, size);
  return (Digest){.low = value.low64, .high = value.high64};
}

void digest_bytes(Digest *digest, Bytes bytes) {
  const Digest both[] = {*digest, hash(bytes.data, bytes.size)};
  *digest = hash(both, sizeof both);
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
