#include "host/binary.h"

#include "base/file.h"
#include "host/addresses.h"

enum { WINDOW = 2 << 20, OVERLAP = 64 }; // strings are searched a window at a time

bool is_linked(const ElfFile *file) {
  return file->header.e_type == ET_DYN || file->header.e_type == ET_EXEC;
}

bool holds_device_code(const Binary *binary) { return binary->code.units.count || binary->code.linked.count; }

bool has_fixed_position(const Binary *binary) { return binary->elf->header.e_type == ET_EXEC; }

size_t import_named(const Binary *binary, const char *name) {
  for (size_t i = 1; i < binary->symbols.count; i++)
    if (!binary->symbols.items[i].defined && same(binary->symbols.items[i].name, name)) return i;
  return 0;
}

void visit_strings(const Binary *binary, const char *start, void (*visit)(const char *, void *),
                   void *context) {
  Bytes all = section_bytes(binary->elf, ".rodata");
  for (size_t at = 0; at < all.size; at += WINDOW) {
    const unsigned char *end =
        all.data + (all.size - at < WINDOW + OVERLAP ? all.size : at + WINDOW + OVERLAP);
    if (at) forget_pages(all);
    for (const unsigned char *found = all.data + at;
         (found = memmem(found, (size_t)(end - found), start, strlen(start))); found++)
      if (memchr(found, 0, end - found < OVERLAP ? (size_t)(end - found) : OVERLAP))
        visit((const char *)found, context);
  }
}

uint64_t address_of_symbol(const Binary *binary, size_t index) {
  const Symbol *symbol = &binary->symbols.items[index];
  return symbol->defined && symbol->type != STT_TLS ? symbol->value : made_up_address(index);
}

static uint64_t word_at(const Binary *binary, uint64_t address) {
  Bytes bytes = bytes_at_address(binary->elf, address);
  return take_number(&bytes, 8);
}

uint64_t relocation_target(const Binary *binary, const Relocation *relocation) {
  if (relocation->symbol) return address_of_symbol(binary, relocation->symbol) + (uint64_t)relocation->addend;
  return relocation->type == binary->processor->relative_relocation ? (uint64_t)relocation->addend : 0;
}

uint64_t pointer_at(const Binary *binary, uint64_t address) {
  Relocations all = binary->relocations;
  const Relocation *found =
      all.count ? bsearch(&(Relocation){.offset = address}, all.items, all.count, sizeof *found, by_address)
                : NULL;
  return found ? relocation_target(binary, found) : has_fixed_position(binary) ? word_at(binary, address) : 0;
}

static void read_all_relocations(Binary *binary) {
  const ElfFile *file = binary->elf;
  if (holds_device_code(binary)) refuse_unread_relocations(file);
  EACH_REF(section, file->sections) {
    if (section->header.sh_type != SHT_RELA || !(section->header.sh_flags & SHF_ALLOC)) continue;
    Relocations some = read_relocations(file, section);
    if (!binary->relocations.count)
      binary->relocations = some;
    else
      PUSH_ALL(binary->relocations, some);
    if (binary->relocations.count > file->bytes.size / 8) fail_as_damaged(file->name, "its sections overlap");
    forget_pages(file->bytes);
  }
  EACH(place, read_packed_relocations(file))
    PUSH(binary->relocations,
         (Relocation){place, (int64_t)word_at(binary, place), 0, binary->processor->relative_relocation});
  SORT(binary->relocations, by_address);
  EACH_REF(relocation, binary->relocations) {
    if (!relocation->symbol) continue;
    if (relocation->symbol >= binary->symbols.count)
      fail_as_damaged(file->name, "a relocation names no symbol");
    binary->referenced[relocation->symbol] = true;
    binary->copied[relocation->symbol] |= relocation->type == binary->processor->copy_relocation;
  }
}

static void mark_images(Binary *binary) {
  const Section *wrappers = section_named(binary->elf, WRAPPER_SECTION);
  EACH(offset, image_wrappers(wrappers)) {
    Bytes image = bytes_at_address(
        binary->elf, pointer_at(binary, wrappers->header.sh_addr + offset + WRAPPER_DATA_FIELD));
    EACH_REF(unit, binary->code.units)
      if (unit->kind == UNIT_WHOLE && unit->fatbin.data == image.data) unit->kind = UNIT_IMAGE;
  }
}

Binary *read_binary(const ElfFile *file) {
  uint16_t machine = file->header.e_machine;
  if (!processor_for(machine))
    fail("%s: is built for ELF machine %u; only x86-64 and AArch64 files can be read", file->name, machine);
  if (!file->sections.count)
    fail("%s: has no section table; use a copy that was not made with sstrip or --strip-sections",
         file->name);
  Binary *binary = NEW(Binary);
  *binary = (Binary){
      .path = file->name,
      .elf = file,
      .processor = processor_for(machine),
      .dynamic = read_dynamic(file),
      .symbols = read_symbols(file, SHT_DYNSYM),
      .code = read_device_code(file),
  };
  binary->versions = read_versions(file, binary->symbols.count);
  binary->referenced = allocate(binary->symbols.count, sizeof(bool));
  binary->copied = allocate(binary->symbols.count, sizeof(bool));
  if (holds_device_code(binary) || binary->dynamic.program || import_named(binary, "dlsym"))
    read_all_relocations(binary);
  mark_images(binary);
  forget_pages(file->bytes);
  return binary;
}
