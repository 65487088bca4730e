// A view of bytes that someone else owns.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  const unsigned char *data;
  size_t size;
} Bytes;

Bytes bytes_of(const void *data, size_t size);
Bytes bytes_of_text(const char *text);
Bytes text_with_nul(const char *text);
Bytes bytes_from(Bytes bytes, uint64_t offset);    // the rest, which past the end is empty
const char *text_at(Bytes bytes, uint64_t offset); // NULL unless it ends inside
bool same_bytes(Bytes a, Bytes b);
bool bytes_hold(Bytes bytes, uint64_t offset, uint64_t size); // whether the range lies inside
bool bytes_start_with(Bytes bytes, const char *magic);
bool bytes_contain(Bytes bytes, const char *text);
uint64_t bytes_hash(Bytes bytes); // quick, and the same in every release: it is stored in files

uint64_t text_hash(const char *text);

// These three need a range that bytes_hold() accepts.
Bytes bytes_slice(Bytes bytes, uint64_t offset, uint64_t size);
uint64_t little_endian(Bytes bytes, uint64_t offset, size_t width);
uint64_t big_endian(Bytes bytes, uint64_t offset, size_t width);
