// The input is a fat binary, or PTX.
#include "built_file.h"
#include "format/file_kind.h"
#include "target.h"

static void try_input(Bytes input) {
  if (file_kind(input) == KIND_FATBIN || file_kind(input) == KIND_TEXT) inspect_bytes(input);
}
