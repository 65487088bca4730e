#include "base/digest.h"

#include "base/text.h"
#include <inttypes.h>
#include <string.h>

static uint64_t folded_product(uint64_t a, uint64_t b) {
  unsigned __int128 product = (unsigned __int128)a * b;
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

// Each half takes both words, so two inputs collide only if both halves do.
static Digest absorb(Digest digest, uint64_t first, uint64_t second) {
  return (Digest){
      folded_product(digest.low ^ first ^ 0x243f6a8885a308d3, 0x9e3779b97f4a7c15) + (second ^ digest.high),
      folded_product(digest.high ^ second ^ 0x13198a2e03707344, 0xc2b2ae3d27d4eb4f) + (first ^ digest.low)};
}

void digest_bytes(Digest *digest, Bytes bytes) {
  Digest state = absorb(*digest, bytes.size, 0);
  uint64_t words[2];
  size_t at = 0;
  for (; at + sizeof words <= bytes.size; at += sizeof words) {
    memcpy(words, bytes.data + at, sizeof words);
    state = absorb(state, words[0], words[1]);
  }
  memset(words, 0, sizeof words);
  if (at < bytes.size) memcpy(words, bytes.data + at, bytes.size - at);
  *digest = absorb(absorb(absorb(state, words[0], words[1]), 0, 0), 0, 0);
}

void digest_text(Digest *digest, const char *text) { digest_bytes(digest, bytes_of_text(text)); }

const char *digest_name(Digest digest) {
  return format("%016" PRIx64 "%016" PRIx64, digest.high, digest.low);
}
