// Builds a run of bytes piece by piece, and takes one apart again. The records that cudasep stores in files
// are made of these pieces: strings with their NUL, and little-endian numbers.
#pragma once
#include "base/bytes.h"
#include "base/vector.h"

typedef struct {
  unsigned char *data; // one block from allocate(); NULL while empty
  size_t size, capacity;
} Buffer;

void put_bytes(Buffer *buffer, Bytes bytes);
void put_text(Buffer *buffer, const char *text);
void put_number(Buffer *buffer, uint64_t number, size_t width);
#define PUT_LITERAL(buffer, text) put_bytes(buffer, bytes_of(text, sizeof(text) - 1)) // without its NUL
Bytes contents_of(Buffer buffer);

// Each takes a piece off the front. Past the end they give NULL and 0, and leave `rest` empty.
const char *take_text(Bytes *rest);
uint64_t take_number(Bytes *rest, size_t width);
Strings texts_in(Bytes bytes); // all of them
