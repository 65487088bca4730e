#include "runtime/ptx/entry.h"

#include "runtime/unpack/unpack.h"

typedef struct {
  uint64_t magic, size;
} FatbinHeader;

typedef struct {
  uint16_t kind, format;
  uint32_t header_size;
  uint64_t padded_size;
  uint32_t packed_size, options_place, version, architecture, name_offset, name_size;
  uint64_t flags, unused, plain_size;
} EntryHeader;

// At `options_place`. Offsets count from the entry's start.
typedef struct {
  uint32_t offset, size;
} EntryOptions;

enum { ENTRY_OF_PTX = 1, ENTRY_OF_CUBIN = 2, ENTRY_FORMAT = 0x101 };

enum {
  ENTRY_IS_FOR_DEBUGGING = 0x2,
  ENTRY_IS_UNREADABLE = 0x11000,
  ENTRY_IS_LZ4 = 0x2000,
  ENTRY_IS_ZSTD = 0x8000,
  ENTRY_IS_FOR_ONE_GPU = 0x100000,  // compute_90a
  ENTRY_IS_FOR_A_FAMILY = 0x200000, // compute_100f
};

size_t size_of_fatbin(const void *fatbin) {
  return sizeof(FatbinHeader) + ((const FatbinHeader *)fatbin)->size;
}

// Higher is better, and 0 is of no use.
static unsigned fitness_of(const EntryHeader *entry, unsigned architecture) {
  bool is_for_one = entry->flags & ENTRY_IS_FOR_ONE_GPU, is_for_family = entry->flags & ENTRY_IS_FOR_A_FAMILY;
  if (entry->kind != ENTRY_OF_PTX || entry->flags & ENTRY_IS_UNREADABLE ||
      entry->architecture > architecture || (is_for_one && entry->architecture != architecture) ||
      (is_for_family && entry->architecture / 10 != architecture / 10))
    return 0;
  return 4 * entry->architecture + 2U * is_for_one + is_for_family;
}

static char *text_of_entry(const EntryHeader *header, const unsigned char *contents) {
  bool is_packed = header->flags & (ENTRY_IS_LZ4 | ENTRY_IS_ZSTD);
  size_t size = is_packed ? header->plain_size : header->padded_size;
  PackedBytes packed = {contents, contents + (is_packed ? header->packed_size : size)};
  unsigned char *text = carried_allocate(size + 1, 1);
  PlainBytes plain = {text, text, text + size};
  bool is_whole = header->flags & ENTRY_IS_ZSTD ? unpack_zstd_frame(packed, &plain)
                  : is_packed                   ? unpack_lz4_block(packed, &plain)
                                                : copy_literals(&plain, &packed, size);
  if (is_whole) return (char *)text;
  carried_free(text);
  return NULL;
}

PtxEntry ptx_in_fatbin(const void *fatbin, unsigned architecture) {
  const unsigned char *at = (const unsigned char *)fatbin + sizeof(FatbinHeader), *start = NULL;
  EntryHeader header, best = {0};
  for (; at < (const unsigned char *)fatbin + size_of_fatbin(fatbin);
       at += header.header_size + header.padded_size) {
    memcpy(&header, at, sizeof header);
    if (fitness_of(&header, architecture) <= fitness_of(&best, architecture)) continue;
    best = header;
    start = at;
  }
  if (!start) return (PtxEntry){.options = ""};
  EntryOptions options = {0};
  if (best.options_place && best.options_place + sizeof options <= best.header_size)
    memcpy(&options, start + best.options_place, sizeof options);
  if ((uint64_t)options.offset + options.size > best.header_size) options = (EntryOptions){0};
  return (PtxEntry){.text = text_of_entry(&best, start + best.header_size),
                    .architecture = best.architecture,
                    .version = best.version,
                    .flags = best.flags & ~(uint64_t)(ENTRY_IS_LZ4 | ENTRY_IS_ZSTD),
                    .options = (const char *)start + options.offset,
                    .options_size = options.size};
}

PtxEntry with_assembler_options(PtxEntry entry, const char *options) {
  entry.flags &= ~(uint64_t)ENTRY_IS_FOR_DEBUGGING;
  entry.options = options;
  entry.options_size = strlen(options);
  return entry;
}

// With a NUL at least after the bytes.
static size_t padded_size_of(size_t size) { return size / 8 * 8 + 8; }

static void append_padded(GrowingText *fatbin, const void *bytes, size_t size) {
  append_bytes(fatbin, bytes, size);
  append_bytes(fatbin, (char[8]){0}, padded_size_of(size) - size);
}

static void begin_entry(GrowingText *fatbin, const EntryHeader *header) {
  if (!fatbin->size) append_bytes(fatbin, &(FatbinHeader){.magic = 0x00100001ba55ed50}, sizeof(FatbinHeader));
  ((FatbinHeader *)fatbin->data)->size += header->header_size + header->padded_size;
  append_bytes(fatbin, header, sizeof *header);
}

void *fatbin_of_ptx(const PtxEntry *entry, const GrowingText *text) {
  EntryOptions options = {sizeof(EntryHeader) + sizeof options, (uint32_t)entry->options_size};
  GrowingText fatbin = {0};
  begin_entry(&fatbin, &(EntryHeader){.kind = ENTRY_OF_PTX,
                                      .format = ENTRY_FORMAT,
                                      .header_size = options.offset + (uint32_t)padded_size_of(options.size),
                                      .padded_size = padded_size_of(text->size),
                                      .options_place = sizeof(EntryHeader),
                                      .version = entry->version,
                                      .architecture = entry->architecture,
                                      .flags = entry->flags});
  append_bytes(&fatbin, &options, sizeof options);
  append_padded(&fatbin, entry->options, options.size);
  append_padded(&fatbin, text->data, text->size);
  return fatbin.data;
}

void add_cubin_to_fatbin(GrowingText *fatbin, const unsigned char *cubin, size_t size,
                         unsigned architecture) {
  enum { ABI_VERSION_AT = 8 };
  begin_entry(fatbin, &(EntryHeader){.kind = ENTRY_OF_CUBIN,
                                     .format = ENTRY_FORMAT,
                                     .header_size = sizeof(EntryHeader),
                                     .padded_size = padded_size_of(size),
                                     .version = cubin[ABI_VERSION_AT] | 1U << 16,
                                     .architecture = architecture,
                                     .flags = ENTRY_IS_FOR_LINUX});
  append_padded(fatbin, cubin, size);
}

void mark_architecture_as_in(GrowingText *fatbin, const PtxEntry *entry) {
  EntryHeader *header = (EntryHeader *)(fatbin->data + sizeof(FatbinHeader));
  header->flags |= entry->flags & (ENTRY_IS_FOR_ONE_GPU | ENTRY_IS_FOR_A_FAMILY);
}
