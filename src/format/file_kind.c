#include "format/file_kind.h"

#include <elf.h>

FileKind file_kind(Bytes bytes) {
  if (bytes_start_with(bytes, ELFMAG)) {
    size_t machine = offsetof(Elf64_Ehdr, e_machine);
    return bytes_hold(bytes, machine, 2) && little_endian(bytes, machine, 2) == EM_CUDA ? KIND_CUBIN
                                                                                        : KIND_ELF;
  }
  if (bytes_start_with(bytes, "!<arch>\n") || bytes_start_with(bytes, "!<thin>\n")) return KIND_ARCHIVE;
  if (bytes_start_with(bytes, "\x50\xed\x55\xba")) return KIND_FATBIN;
  if (bytes_start_with(bytes, "BC\xc0\xde")) return KIND_BITCODE;
  // The last byte may be a NUL: PTX is often stored with one.
  size_t sample = bytes.size > 1024 ? 1024 : bytes.size - (bytes.size > 0);
  return bytes.size && !memchr(bytes.data, 0, sample) ? KIND_TEXT : KIND_OTHER;
}
