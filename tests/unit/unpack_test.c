// The decoders that libraries carry, against the real encoders. The argument is a file to pack.
#include "base/file.h"
#include "check.h"
#include "runtime/unpack/unpack.h"
#include <lz4.h>
#include <zstd.h>

typedef bool Decoder(PackedBytes packed, PlainBytes *plain);

// Each buffer has the exact size, so that the sanitizer sees a step past its end.
static bool unpacks_to(Decoder *decode, const unsigned char *packed, size_t size, Bytes wanted) {
  unsigned char *input = malloc(size + !size), *output = malloc(wanted.size + !wanted.size);
  if (!input || !output) abort();
  memcpy(input, packed, size);
  PlainBytes plain = {output, output, output + wanted.size};
  bool is_right = decode((PackedBytes){input, input + size}, &plain) && plain.at == plain.end &&
                  !memcmp(output, wanted.data, wanted.size);
  free(input);
  free(output);
  return is_right;
}

static void try_decoder(Decoder *decode, unsigned char *packed, size_t size, Bytes plain) {
  CHECK(unpacks_to(decode, packed, size, plain));
  CHECK(size < 100 || !unpacks_to(decode, packed, size / 2, plain));
  // Damage may go unnoticed, but must not make the decoder leave its buffers.
  for (size_t at = 0; plain.size < 10000 && at < size; at += 7) {
    packed[at] ^= (unsigned char)(1U << at % 8);
    unpacks_to(decode, packed, size, plain);
    packed[at] ^= (unsigned char)(1U << at % 8);
  }
}

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  Bytes all = map_file(argv[1]);
  size_t room = 2 * all.size + 100;
  unsigned char *packed = allocate(room, 1);
  for (size_t size = all.size; size; size /= 5) {
    Bytes plain = bytes_of(all.data, size);
    int lz4_size = LZ4_compress_default((const char *)plain.data, (char *)packed, (int)size, (int)room);
    try_decoder(unpack_lz4_block, packed, (size_t)lz4_size, plain);
    for (int level = -5; level <= 19; level += 6)
      try_decoder(unpack_zstd_frame, packed, ZSTD_compress(packed, room, plain.data, size, level), plain);
  }
  return failures > 0;
}
