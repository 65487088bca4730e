#include "format/fatbin.h"

#include "format/elf_file.h"
#include "format/file_kind.h"
#include <lz4.h>
#include <zstd.h>

// Offsets in an entry's header.
enum {
  ENTRY_KIND = 0,
  ENTRY_HEADER_SIZE = 4,
  ENTRY_PADDED_SIZE = 8,
  ENTRY_PACKED_SIZE = 16,
  ENTRY_MORE_OFFSET = 20,
  ENTRY_MINOR = 24,
  ENTRY_MAJOR = 26,
  ENTRY_ARCH = 28,
  ENTRY_FLAGS = 40,
  ENTRY_UNPACKED_SIZE = 56,
  ENTRY_LEAST_SIZE = 64,
};

enum { KIND_CONCATENATED = 0x100 };

enum {
  FLAG_DEBUG = 0x2,
  FLAG_OLD_PACKING = 0x1000,
  FLAG_LZ4 = 0x2000,
  FLAG_ZSTD = 0x8000,
  FLAG_SCRAMBLED = 0x10000,
  FLAG_SUFFIX_A = 0x100000,
  FLAG_SUFFIX_F = 0x200000,
};

Bytes fatbin_at(const char *name, Bytes bytes) {
  if (bytes.size < FATBIN_HEADER_SIZE || file_kind(bytes) != KIND_FATBIN ||
      little_endian(bytes, 6, 2) != FATBIN_HEADER_SIZE)
    fail_as_damaged(name, "a fat binary's header is bad");
  uint64_t size = little_endian(bytes, FATBIN_SIZE_FIELD, 8);
  if (!bytes_hold(bytes, FATBIN_HEADER_SIZE, size)) fail_as_damaged(name, "a fat binary lies past its end");
  return bytes_slice(bytes, 0, FATBIN_HEADER_SIZE + size);
}

static Code describe_entry(Bytes entry) {
  uint64_t flags = little_endian(entry, ENTRY_FLAGS, 8);
  return (Code){
      .kind = (CodeKind)little_endian(entry, ENTRY_KIND, 2),
      .arch.number = (unsigned)little_endian(entry, ENTRY_ARCH, 4),
      .arch.suffix = (char)(flags & FLAG_SUFFIX_A   ? 'a'
                            : flags & FLAG_SUFFIX_F ? 'f'
                                                    : 0),
      .major = (unsigned)little_endian(entry, ENTRY_MAJOR, 2),
      .minor = (unsigned)little_endian(entry, ENTRY_MINOR, 2),
      .debug = flags & FLAG_DEBUG,
      .packing = flags & (FLAG_OLD_PACKING | FLAG_SCRAMBLED) ? PACKED_UNKNOWN
                 : flags & FLAG_ZSTD                         ? PACKED_ZSTD
                 : flags & FLAG_LZ4                          ? PACKED_LZ4
                                                             : PACKED_NOT,
  };
}

// -concat compresses several cubins as one. Its header goes on with their count, and then a header for each,
// in which the header's size gives way to the cubin's offset. False if it is not so.
static bool add_concatenated(Codes *codes, Bytes header, Code whole) {
  uint64_t table = little_endian(header, ENTRY_MORE_OFFSET, 4),
           count = bytes_hold(header, table, 8) ? little_endian(header, table, 4) : 0;
  if (!count || !bytes_hold(header, table + 8, count * ENTRY_LEAST_SIZE)) return false;
  Codes inner = {0};
  for (uint64_t i = 0; i < count; i++) {
    Bytes entry = bytes_slice(header, table + 8 + i * ENTRY_LEAST_SIZE, ENTRY_LEAST_SIZE);
    Code code = describe_entry(entry);
    code.packing = whole.packing;
    code.stored = whole.stored;
    code.total = whole.total;
    code.offset = little_endian(entry, ENTRY_HEADER_SIZE, 4);
    code.size = little_endian(entry, ENTRY_PADDED_SIZE, 8);
    if (code.offset > code.total || code.size > code.total - code.offset) return false;
    PUSH(inner, code);
  }
  PUSH_ALL(*codes, inner);
  return true;
}

static void read_entry(Codes *codes, const char *name, Bytes fatbin, uint64_t *at) {
  if (!bytes_hold(fatbin, *at, ENTRY_LEAST_SIZE)) fail_as_damaged(name, "a fat binary's entry is cut short");
  Bytes entry = bytes_from(fatbin, *at);
  uint64_t header = little_endian(entry, ENTRY_HEADER_SIZE, 4),
           padded = little_endian(entry, ENTRY_PADDED_SIZE, 8);
  uint64_t packed = little_endian(entry, ENTRY_PACKED_SIZE, 4);
  if (header < ENTRY_LEAST_SIZE || !bytes_hold(entry, header, padded) || packed > padded)
    fail_as_damaged(name, "a fat binary's entry lies past its end");
  *at += header + padded;
  Code code = describe_entry(entry);
  code.stored = bytes_slice(entry, header, code.packing && packed ? packed : padded);
  code.total = code.size = code.packing ? little_endian(entry, ENTRY_UNPACKED_SIZE, 8) : padded;
  if ((int)code.kind != KIND_CONCATENATED || !add_concatenated(codes, bytes_slice(entry, 0, header), code))
    PUSH(*codes, code);
}

Bytes take_fatbin(const char *name, Bytes *rest) {
  while (rest->size && !*rest->data) *rest = bytes_from(*rest, 1);
  Bytes fatbin = rest->size ? fatbin_at(name, *rest) : (Bytes){0};
  *rest = bytes_from(*rest, fatbin.size);
  return fatbin;
}

Codes read_fatbin(const char *name, Bytes bytes) {
  Codes codes = {0};
  for (Bytes fatbin; (fatbin = take_fatbin(name, &bytes)).size;)
    for (uint64_t at = FATBIN_HEADER_SIZE; at < fatbin.size;) read_entry(&codes, name, fatbin, &at);
  return codes;
}

bool has_form(Codes codes, CodeKind kind) { return ANY_REF(code, codes, code->kind == kind); }

Unpacked unpack_code(const char *name, const Code *code) {
  if (code->packing == PACKED_UNKNOWN || (code->kind != CODE_PTX && code->kind != CODE_CUBIN))
    return (Unpacked){0};
  if (code->packing == PACKED_NOT)
    return (Unpacked){bytes_slice(code->stored, code->offset, code->size), NULL};
  if (code->total > INT32_MAX || code->stored.size > INT32_MAX)
    fail("%s: holds device code that unpacks to more than the limit of 2 GiB", name);
  char *plain = allocate_large(code->total);
  const char *stored = (const char *)code->stored.data;
  size_t size = code->packing == PACKED_ZSTD
                    ? ZSTD_decompress(plain, code->total, stored, code->stored.size)
                    : (size_t)LZ4_decompress_safe(stored, plain, (int)code->stored.size, (int)code->total);
  if (size > code->total || size < code->offset)
    fail_as_damaged(name, "its compressed device code does not unpack");
  size -= code->offset;
  return (Unpacked){bytes_of(plain + code->offset, size < code->size ? size : code->size), plain};
}

char *unpack_text(const char *name, const Code *code) {
  Unpacked plain = unpack_code(name, code);
  char *text = text_of(plain.bytes);
  release(plain.block);
  return text;
}

const char *code_name(CodeKind kind, Arch arch) {
  const char *family = kind == CODE_PTX    ? "compute"
                       : kind == CODE_LTO  ? "lto"
                       : kind == CODE_TILE ? "tile"
                                           : "sm";
  return format("%s_%u%.1s", family, arch.number, &arch.suffix);
}

static void set_field(Buffer *buffer, size_t offset, uint64_t value, size_t width) {
  memcpy(buffer->data + offset, &value, width);
}

Bytes with_code_replaced(Bytes fatbin, const Code *code, Bytes plain) {
  size_t entry = FATBIN_HEADER_SIZE, start, end;
  for (;; entry = end) {
    start = entry + little_endian(fatbin, entry + ENTRY_HEADER_SIZE, 4);
    end = start + little_endian(fatbin, entry + ENTRY_PADDED_SIZE, 8);
    if (fatbin.data + start == code->stored.data) break;
  }
  Buffer copy = {0};
  put_bytes(&copy, bytes_slice(fatbin, 0, start));
  int room = plain.size < LZ4_MAX_INPUT_SIZE ? LZ4_compressBound((int)plain.size) : 0;
  char *block = allocate((size_t)room + 1, 1);
  size_t packed_size = (size_t)LZ4_compress_default((const char *)plain.data, block, (int)plain.size, room);
  Bytes stored = packed_size ? bytes_of(block, packed_size) : plain;
  put_bytes(&copy, stored);
  put_number(&copy, 0, -stored.size % 8);
  release(block);
  uint64_t flags = little_endian(fatbin, entry + ENTRY_FLAGS, 8) & ~(uint64_t)(FLAG_LZ4 | FLAG_ZSTD);
  set_field(&copy, entry + ENTRY_FLAGS, packed_size ? flags | FLAG_LZ4 : flags, 8);
  set_field(&copy, entry + ENTRY_PADDED_SIZE, copy.size - start, 8);
  set_field(&copy, entry + ENTRY_PACKED_SIZE, packed_size, 4);
  set_field(&copy, entry + ENTRY_UNPACKED_SIZE, packed_size ? plain.size : 0, 8);
  put_bytes(&copy, bytes_from(fatbin, end));
  set_field(&copy, FATBIN_SIZE_FIELD, copy.size - FATBIN_HEADER_SIZE, 8);
  return contents_of(copy);
}

Bytes fatbin_of_entries(Bytes entries) {
  Buffer fatbin = {0};
  put_bytes(&fatbin, bytes_of("\x50\xed\x55\xba\x01\x00\x10\x00", FATBIN_SIZE_FIELD));
  put_number(&fatbin, entries.size, 8);
  put_bytes(&fatbin, entries);
  return contents_of(fatbin);
}

Bytes pack_cubins(Codes cubins) {
  enum { FLAG_64_BIT_LINUX = 0x11, ENTRY_VERSION = 0x101, ABI_VERSION = 8 };
  Buffer entries = {0};
  EACH_REF(cubin, cubins) {
    uint64_t padding = -cubin->stored.size % 8, suffix = cubin->arch.suffix == 'a'   ? FLAG_SUFFIX_A
                                                         : cubin->arch.suffix == 'f' ? FLAG_SUFFIX_F
                                                                                     : 0;
    const uint64_t fields[][2] = {{CODE_CUBIN, 2},
                                  {ENTRY_VERSION, 2},
                                  {ENTRY_LEAST_SIZE, 4},
                                  {cubin->stored.size + padding, 8},
                                  {0, 8},
                                  {cubin->stored.size > ABI_VERSION ? cubin->stored.data[ABI_VERSION] : 0, 2},
                                  {1, 2},
                                  {cubin->arch.number, 4},
                                  {0, 8},
                                  {FLAG_64_BIT_LINUX | suffix, 8},
                                  {0, 8},
                                  {0, 8}};
    for (size_t i = 0; i < LENGTH(fields); i++) put_number(&entries, fields[i][0], fields[i][1]);
    put_bytes(&entries, cubin->stored);
    put_number(&entries, 0, padding);
  }
  return fatbin_of_entries(contents_of(entries));
}
