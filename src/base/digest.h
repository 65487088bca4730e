// XXH3's 128-bit hash, for keys that stand for contents. It guards against accidents, and not against an
// adversary.
#pragma once
#include "base/bytes.h"

typedef struct {
  uint64_t low, high;
} Digest;

// A zeroed digest is that of nothing. Each piece is added with its length.
void digest_bytes(Digest *digest, Bytes bytes);
void digest_text(Digest *digest, const char *text);
void digest_number(Digest *digest, uint64_t number);

Digest digest_of(Bytes bytes);
Digest digest_of_text(const char *text);
bool same_digest(Digest a, Digest b);
const char *digest_name(Digest digest); // 32 hexadecimal digits
