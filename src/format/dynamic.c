#include "format/dynamic.h"

#include "format/instruction.h"

enum { VERSION_LIMIT = 0x8000, SECTION_RELR = 19 };

// FIELD(bytes, at, Elf64_Dyn, d_tag), for a record that lies inside `bytes`.
#define FIELD(bytes, at, type, name)                                                                         \
  little_endian(bytes, (at) + offsetof(type, name), sizeof((type *)0)->name)

static const char *linked_string(const ElfFile *file, const Section *section, uint64_t offset) {
  return string_at(file, section->header.sh_link, offset,
                   "a name for the loader lies outside the string table");
}

Dynamic read_dynamic(const ElfFile *file) {
  Dynamic dynamic = {.name = base_name(file->name), .program = file->header.e_type == ET_EXEC};
  const Section *section = section_of_type(file, SHT_DYNAMIC);
  for (size_t at = 0; section && bytes_hold(section->bytes, at, sizeof(Elf64_Dyn)); at += sizeof(Elf64_Dyn)) {
    uint64_t tag = FIELD(section->bytes, at, Elf64_Dyn, d_tag),
             value = FIELD(section->bytes, at, Elf64_Dyn, d_un);
    if (tag == DT_NULL) break;
    if (tag == DT_NEEDED) PUSH(dynamic.needed, linked_string(file, section, value));
    if (tag == DT_SONAME) dynamic.name = dynamic.soname = linked_string(file, section, value);
    if (tag == DT_RPATH) dynamic.rpath = linked_string(file, section, value);
    if (tag == DT_RUNPATH) dynamic.runpath = linked_string(file, section, value);
    dynamic.symbolic |= tag == DT_SYMBOLIC || (tag == DT_FLAGS && value & DF_SYMBOLIC);
    dynamic.no_default_folders |= tag == DT_FLAGS_1 && value & DF_1_NODEFLIB;
    dynamic.program |= tag == DT_DEBUG || (tag == DT_FLAGS_1 && value & DF_1_PIE);
  }
  return dynamic;
}

const char *needed_runtime(const Dynamic *dynamic) {
  return FIND(name, dynamic->needed, MATCHES_ONE_OF(name, "libcudart.so*", "libcudart-????????.so*"));
}

// Records are chained by distances. A step that goes nowhere, or outside, ends the chain.
static uint64_t step(uint64_t at, uint64_t distance) { return distance ? at + distance : UINT64_MAX; }

static void name_version(Strings *names, uint64_t number, const char *name) {
  while (names->count <= number % VERSION_LIMIT) PUSH(*names, NULL);
  names->items[number % VERSION_LIMIT] = name;
}

static void read_defined_versions(const ElfFile *file, const Section *section, Strings *names) {
  Bytes bytes = section->bytes;
  for (uint64_t at = 0; bytes_hold(bytes, at, sizeof(Elf64_Verdef));
       at = step(at, FIELD(bytes, at, Elf64_Verdef, vd_next))) {
    uint64_t name = step(at, FIELD(bytes, at, Elf64_Verdef, vd_aux));
    if (bytes_hold(bytes, name, sizeof(Elf64_Verdaux)))
      name_version(names, FIELD(bytes, at, Elf64_Verdef, vd_ndx),
                   linked_string(file, section, FIELD(bytes, name, Elf64_Verdaux, vda_name)));
  }
}

static void read_required_versions(const ElfFile *file, const Section *section, Strings *names) {
  Bytes bytes = section->bytes;
  size_t count = 0;
  for (uint64_t at = 0; bytes_hold(bytes, at, sizeof(Elf64_Verneed));
       at = step(at, FIELD(bytes, at, Elf64_Verneed, vn_next)))
    for (uint64_t one = step(at, FIELD(bytes, at, Elf64_Verneed, vn_aux));
         bytes_hold(bytes, one, sizeof(Elf64_Vernaux)) && count++ < VERSION_LIMIT;
         one = step(one, FIELD(bytes, one, Elf64_Vernaux, vna_next)))
      name_version(names, FIELD(bytes, one, Elf64_Vernaux, vna_other),
                   linked_string(file, section, FIELD(bytes, one, Elf64_Vernaux, vna_name)));
}

const char **read_versions(const ElfFile *file, size_t count) {
  const Section *defined = section_of_type(file, SHT_GNU_verdef),
                *required = section_of_type(file, SHT_GNU_verneed);
  const Section *numbers = section_of_type(file, SHT_GNU_versym);
  Strings names = {0};
  if (defined) read_defined_versions(file, defined, &names);
  if (required) read_required_versions(file, required, &names);
  const char **versions = allocate(count, sizeof *versions);
  for (size_t i = 0; numbers && i < count && bytes_hold(numbers->bytes, 2 * i, 2); i++) {
    uint64_t number = little_endian(numbers->bytes, 2 * i, 2) % VERSION_LIMIT;
    if (number > VER_NDX_GLOBAL && number < names.count) versions[i] = names.items[number];
  }
  return versions;
}

// Reads SHT_RELR. An even word is the address of a pointer. An odd word is a bitmap that says which of the
// following 63 words are pointers too.
Addresses read_packed_relocations(const ElfFile *file) {
  const Section *section = section_of_type(file, SECTION_RELR);
  Addresses places = {0};
  for (uint64_t at = 0, next = 0; section && bytes_hold(section->bytes, at, 8); at += 8) {
    uint64_t word = little_endian(section->bytes, at, 8);
    if (word % 2 == 0) {
      PUSH(places, word);
      next = word + 8;
      continue;
    }
    for (int bit = 1; bit < 64; bit++, next += 8)
      if (word >> bit & 1) PUSH(places, next);
    if (places.count > file->bytes.size / 8) fail_as_damaged(file->name, "it relocates more than it holds");
  }
  return places;
}

// .eh_frame_hdr has 12 bytes of header, and then a pair of 32-bit offsets for each function: to its code and
// to its unwind entry. Both count from the start of the section. Only this usual encoding is read.
Addresses read_function_starts(const ElfFile *file) {
  const Section *index = section_named(file, ".eh_frame_hdr");
  Addresses starts = {0};
  if (!index || !bytes_start_with(index->bytes, "\x01\x1b\x03\x3b")) return starts;
  for (uint64_t at = 12; bytes_hold(index->bytes, at, 8); at += 8)
    PUSH(starts, index->header.sh_addr + sign_extend(little_endian(index->bytes, at, 4), 32));
  return starts;
}
