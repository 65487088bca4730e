// Reads fat binaries: containers that hold one piece of device code in several forms.
#pragma once
#include "base/base.h"

enum { FATBIN_HEADER_SIZE = 16, FATBIN_SIZE_FIELD = 8 };

typedef enum { CODE_PTX = 1, CODE_CUBIN = 2, CODE_LTO = 8, CODE_TILE = 0x80 } CodeKind;

typedef struct {
  unsigned number; // 90 for sm_90
  char suffix;     // 'a', 'f' or 0
} Arch;

typedef struct {
  CodeKind kind; // other values occur
  Arch arch;
  unsigned major, minor; // of the PTX language, or 1 and the cubin's ABI version
  bool debug;            // compiled with -G
  enum { PACKED_NOT, PACKED_LZ4, PACKED_ZSTD, PACKED_UNKNOWN } packing;
  Bytes stored;
  uint64_t size;          // once unpacked
  uint64_t offset, total; // with -concat, `stored` unpacks to `total` bytes, and this code starts at `offset`
} Code;

typedef VECTOR(Code) Codes;

static inline bool same_arch(Arch a, Arch b) { return a.number == b.number && a.suffix == b.suffix; }
static inline int compare_archs(Arch a, Arch b) {
  return a.number != b.number ? ORDER(a.number, b.number) : ORDER(a.suffix, b.suffix);
}
static inline bool is_readable_cubin(const Code *code) {
  return code->kind == CODE_CUBIN && code->packing != PACKED_UNKNOWN;
}

// The one fat binary at the start of `bytes`, whose size its header gives.
Bytes fatbin_at(const char *name, Bytes bytes);
Bytes take_fatbin(const char *name, Bytes *rest); // the next one, past any padding; empty at the end
// The entries of every fat binary in `bytes`. Only their headers are read.
Codes read_fatbin(const char *name, Bytes bytes);
bool has_form(Codes codes, CodeKind kind);

typedef struct {
  Bytes bytes;
  void *block; // for release()
} Unpacked;

// The cubin or PTX, or nothing for a form that only NVIDIA's tools read. Refuses more than 2 GiB.
Unpacked unpack_code(const char *name, const Code *code);
char *unpack_text(const char *name, const Code *code); // the same as a string, for release()

const char *code_name(CodeKind kind, Arch arch); // "sm_90a", "compute_90", "lto_90"

// A copy of the fat binary, in which one entry holds `plain`, packed with LZ4. `code` is that entry, and
// is not part of a concatenated one.
Bytes with_code_replaced(Bytes fatbin, const Code *code, Bytes plain);

Bytes fatbin_of_entries(Bytes entries);
Bytes pack_cubins(Codes cubins); // a fat binary of their `stored` bytes
