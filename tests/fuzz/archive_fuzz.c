// The input is an archive. The members of a thin one are not opened, since they could name any file.
#include "built_file.h"
#include "format/archive.h"
#include "format/file_kind.h"
#include "target.h"

static void try_input(Bytes input) {
  if (file_kind(input) == KIND_ARCHIVE && !read_archive("input", input)->thin) inspect_bytes(input);
}
