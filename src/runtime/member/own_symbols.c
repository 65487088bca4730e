#include "runtime/member/own_symbols.h"

#include "runtime/growing.h"
#include "runtime/relocations.h"
#include <string.h>

typedef struct {
  const KnownFile *known, *earlier;
  bool is_new_build;
  Map namesakes; // the hashed names of the kernels and variables
  const char *name;
  bool is_exported_first; // by the earlier file
} Restoring;

// nvcc's stub of "_Z4stepPi" calls "_Z23__device_stub__Z4stepPiPi", which makes the launch.
static bool is_namesake_or_its_stub(const Restoring *restoring, const char *name) {
  static const char prefix[] = "__device_stub_";
  if (map_get(&restoring->namesakes, joined_hash(name))) return true;
  const char *kernel = strstr(name, prefix) ? strstr(name, prefix) + strlen(prefix) : "";
  for (size_t length = strlen(kernel); length; length--)
    if (map_get(&restoring->namesakes, hash_of_bytes(kernel, length))) return true;
  return false;
}

static int find_first_exporter(LoadedFile *file, size_t size, void *context) {
  (void)size;
  Restoring *restoring = context;
  if (!exported_by(file, restoring->name)) return 0;
  restoring->is_exported_first = file->dlpi_phdr == restoring->earlier->loaded_file.dlpi_phdr;
  return 1;
}

// A lazy call has not been resolved yet, and still leads into the file itself.
static bool leads_into_earlier_file(Restoring *restoring, const char *name, const char *target,
                                    bool is_call) {
  const char *theirs = exported_by(&restoring->earlier->loaded_file, name);
  if (!theirs || target == theirs || !is_call ||
      !lies_in_file(&restoring->known->loaded_file, target, 1, PF_X))
    return theirs && target == theirs;
  restoring->name = name;
  dl_iterate_phdr(find_first_exporter, restoring);
  return restoring->is_exported_first;
}

// A relocation by which the file refers to a function or variable that it defines itself.
typedef struct {
  const Elf64_Rela *relocation;
  const Elf64_Sym *symbol;
  char *place, *target, *own_target;
} OwnReference;

// Adds those that do not lead to the file's own definition. Usually there are none, or only lazy calls.
static void find_stray_references(const LoadedFile *file, RelocationTable relocations, PointerList *strays) {
  const Elf64_Sym *symbols = dynamic_table(file, DT_SYMTAB);
  char *base = (char *)file->dlpi_addr; // NOLINT(performance-no-int-to-ptr)
  for (const Elf64_Rela *relocation = relocations.first; relocation < relocations.end; relocation++) {
    const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocation->r_info)];
    uint64_t kind = ELF64_R_TYPE(relocation->r_info), type = ELF64_ST_TYPE(symbol->st_info);
    bool is_address = kind == RELOCATION_POINTER || kind == RELOCATION_GOT || kind == RELOCATION_CALL;
    if (!is_address || symbol->st_shndx == SHN_UNDEF || (type != STT_FUNC && type != STT_OBJECT)) continue;
    OwnReference reference = {relocation, symbol, base + relocation->r_offset,
                              .own_target = base + symbol->st_value + relocation->r_addend};
    memcpy((void *)&reference.target, reference.place, sizeof reference.target);
    if (reference.target != reference.own_target)
      append_pointer(strays, memcpy(CREATE(OwnReference), &reference, sizeof reference));
  }
}

static void restore_reference(Restoring *restoring, const OwnReference *reference) {
  const LoadedFile *file = &restoring->known->loaded_file;
  const Elf64_Sym *symbol = reference->symbol;
  const char *name = (const char *)dynamic_table(file, DT_STRTAB) + symbol->st_name;
  bool is_of_this_build = ELF64_ST_TYPE(symbol->st_info) == STT_FUNC ||
                          ELF64_ST_BIND(symbol->st_info) == STB_GLOBAL || !strncmp(name, "_ZTV", 4);
  if (!(restoring->is_new_build && is_of_this_build) && !is_namesake_or_its_stub(restoring, name)) return;
  bool is_call = ELF64_R_TYPE(reference->relocation->r_info) == RELOCATION_CALL;
  if (leads_into_earlier_file(restoring, name, reference->target - reference->relocation->r_addend, is_call))
    overwrite_in_file(file, reference->place, (const void *)&reference->own_target,
                      sizeof reference->own_target);
}

static bool needs_directly(const JoinedFile *file, const JoinedFile *other) {
  for (const char *const *name = file->needed; name && *name; name++)
    if (!strcmp(*name, other->soname)) return true;
  return false;
}

// Adds each earlier file that has a namesake of one of the file's symbols, and the names of those.
static void find_namesakes(Restoring *restoring, PointerList *files) {
  Map listed = {0};
  EACH_MODULE(module, &restoring->known->file)
    EACH_SYMBOL(symbol, module) {
      const JoinedSymbol *other =
          symbol->flags & SYMBOL_DEFINED ? map_get(&loader.set.definitions, symbol->hash) : NULL;
      if (other && !other->has_variants) continue;
      for (; other && (symbol->flags & SYMBOL_HAS_HOST_SIDE || !(other->flags & SYMBOL_WEAK));
           other = other->next) {
        JoinedFile *file = other->module->file;
        if (file == module->file || !is_namesake(symbol, other) || needs_directly(module->file, file))
          continue;
        if (symbol->flags & SYMBOL_HAS_HOST_SIDE) map_put(&restoring->namesakes, symbol->hash, symbol);
        if (!map_get(&listed, (uintptr_t)file)) append_pointer(files, file);
        map_put(&listed, (uintptr_t)file, file);
      }
    }
  if (restoring->known->file.repeats_name)
    EACH_FILE(file, &loader.set)
      if (file != &restoring->known->file && !map_get(&listed, (uintptr_t)file) && !file->is_private &&
          have_same_name(file, &restoring->known->file))
        append_pointer(files, file);
  map_clear(&listed);
}

void restore_own_symbols(KnownFile *known) {
  if (known->file.is_private) return;
  Restoring restoring = {.known = known};
  PointerList earlier_files = {0};
  find_namesakes(&restoring, &earlier_files);
  PointerList strays = {0};
  if (earlier_files.count) {
    find_stray_references(&known->loaded_file, data_relocations(&known->loaded_file), &strays);
    find_stray_references(&known->loaded_file, call_relocations(&known->loaded_file), &strays);
  }
  EACH_POINTER(KnownFile, earlier, earlier_files) {
    if (earlier->file.is_superseded && !strays.count) continue;
    restoring.earlier = earlier;
    restoring.is_new_build = is_new_build_of(&loader.set, &known->file, &earlier->file);
    earlier->file.is_superseded |= restoring.is_new_build;
    EACH_POINTER(const OwnReference, reference, strays) restore_reference(&restoring, reference);
  }
  EACH_POINTER(OwnReference, reference, strays) carried_free(reference);
  carried_free((void *)strays.items);
  carried_free((void *)earlier_files.items);
  map_clear(&restoring.namesakes);
}
