// Reads ar archives, thin ones too.
#pragma once
#include "base/base.h"

typedef struct {
  const char *name;
  const char *path;       // in a thin archive: the file that holds it
  uint64_t nested_header; // in a thin archive: where it lies in `path`, if that is an archive itself
  uint64_t header;        // where its header lies in this archive
  Bytes bytes;            // use member_bytes()
} Member;

typedef struct {
  const char *symbol;
  size_t member; // index of the member that defines it
} IndexEntry;

typedef struct {
  const char *path;
  bool thin, indexed;
  VECTOR(const Member) members;
  VECTOR(const IndexEntry) index; // in the order in which ld tries them
} Archive;

Archive *read_archive(const char *path, Bytes bytes);
Bytes member_bytes(const Member *member);                               // opens a thin archive's member
const char *member_title(const Archive *archive, const Member *member); // "libx.a(a.o)"

Bytes first_member_bytes(const char *path, Bytes archive); // without reading the rest; empty for none
