#include "format/offload.h"

#include "format/fatbin.h"
#include "format/file_kind.h"

#define CONTAINER_MAGIC "\x10\xff\x10\xad"

// clang's OffloadBinary container has a header, one entry, a table of key and value strings, and the code.
// These are the offsets of the fields in the header and in the entry.
enum { HEADER_VERSION = 4, HEADER_SIZE = 8, HEADER_ENTRY = 16, HEADER_END = 32 };
enum {
  ENTRY_PRODUCER = 2,
  ENTRY_STRINGS = 8,
  ENTRY_STRING_COUNT = 16,
  ENTRY_CODE = 24,
  ENTRY_CODE_SIZE = 32,
  ENTRY_END = 40
};
enum { PRODUCER_CUDA = 2 };

static const char *text_in(Bytes container, uint64_t field) {
  const char *text = text_at(container, little_endian(container, field, 8));
  return text ? text : "";
}

static const char *property(Bytes container, Bytes entry, const char *key) {
  uint64_t at = little_endian(entry, ENTRY_STRINGS, 8);
  for (uint64_t left = little_endian(entry, ENTRY_STRING_COUNT, 8); left-- && bytes_hold(container, at, 16);
       at += 16)
    if (same(text_in(container, at), key)) return text_in(container, at + 8);
  return "";
}

static void read_container(OffloadedCode *result, Codes *cubins, const char *name, Bytes container) {
  uint64_t at = little_endian(container, HEADER_ENTRY, 8);
  if (little_endian(container, HEADER_VERSION, 4) != 1) {
    result->obstacle = "code from a later clang than cudasep knows";
    result->has_cuda_code = bytes_contain(container, "nvptx64");
    return;
  }
  if (!bytes_hold(container, at, ENTRY_END)) fail_as_damaged(name, "an offloading entry lies past its end");
  Bytes entry = bytes_slice(container, at, ENTRY_END);
  uint64_t start = little_endian(entry, ENTRY_CODE, 8), size = little_endian(entry, ENTRY_CODE_SIZE, 8);
  if (!bytes_hold(container, start, size)) fail_as_damaged(name, "offloaded code lies past its end");
  Bytes code = bytes_slice(container, start, size);
  const char *digits = after(property(container, entry, "arch"), "sm_");
  bool is_cuda = little_endian(entry, ENTRY_PRODUCER, 2) == PRODUCER_CUDA;
  result->has_cuda_code |= is_cuda;
  if (!is_cuda) {
    result->obstacle = "code for OpenMP, HIP or SYCL";
  } else if (file_kind(code) != KIND_CUBIN || !digits) {
    result->obstacle = "device code for link-time optimization (-foffload-lto)";
  } else {
    char *suffix;
    unsigned number = (unsigned)strtoul(digits, &suffix, 10);
    PUSH(*cubins, (Code){.kind = CODE_CUBIN, .arch = {number, *suffix}, .stored = code});
  }
}

OffloadedCode read_offloaded_code(const ElfFile *file) {
  OffloadedCode result = {0};
  Codes cubins = {0};
  EACH_REF(section, file->sections)
    for (Bytes rest = same(section->name, OFFLOAD_SECTION) ? section->bytes : (Bytes){0}; rest.size;) {
      bool is_container = rest.size >= HEADER_END && bytes_start_with(rest, CONTAINER_MAGIC);
      uint64_t size = is_container ? little_endian(rest, HEADER_SIZE, 8) : 1; // else padding
      if (is_container && (size < HEADER_END || size > rest.size))
        fail_as_damaged(file->name, "offloaded code lies past its end");
      if (is_container) read_container(&result, &cubins, file->name, bytes_slice(rest, 0, size));
      rest = bytes_from(rest, size);
    }
  EACH_REF(cubin, cubins)
    if (cubin > cubins.items && same_arch(cubin->arch, cubins.items[0].arch))
      result.obstacle = "the device code of several sources, as ld -r leaves it";
  if (cubins.count) result.fatbin = pack_cubins(cubins);
  return result;
}

const Section *offload_table(const ElfFile *file) {
  const Section *table = section_named(file, "llvm_offload_entries");
  return table ? table : section_named(file, "cuda_offloading_entries");
}

// Up to LLVM 19 each kind of offloading had a section of its own, with shorter entries.
OffloadEntries read_offload_entries(const Section *table) {
  enum { KIND_BITS = 7, FLAG_EXTERN = 8, FLAG_CONSTANT = 16 };
  OffloadEntries entries = {0};
  bool is_old = table && starts_with(table->name, "cuda");
  uint64_t entry_size = is_old ? 32 : 56;
  uint64_t pointers_at = is_old ? 0 : 16; // the address, the name, and then the size
  uint64_t flags_at = is_old ? 24 : 12;
  for (uint64_t at = 0; table && bytes_hold(table->bytes, at, entry_size); at += entry_size) {
    if (!is_old && little_endian(table->bytes, at + 10, 2) != PRODUCER_CUDA) continue;
    uint64_t flags = little_endian(table->bytes, at + flags_at, 4);
    PUSH(entries, (OffloadEntry){.address_at = at + pointers_at,
                                 .name_at = at + pointers_at + 8,
                                 .size = little_endian(table->bytes, at + pointers_at + 16, 8),
                                 .is_extern = flags & FLAG_EXTERN,
                                 .is_constant = flags & FLAG_CONSTANT,
                                 .is_plain = !(flags & KIND_BITS)});
  }
  return entries;
}
