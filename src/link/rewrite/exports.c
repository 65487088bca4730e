// Symbols that a library must export, whatever its objects or its version script say.

#include "base/file.h"
#include "base/scratch.h"
#include "device/names.h"
#include "format/demangle.h"
#include "format/linker_script.h"
#include "link/rewrite/edits.h"

// Not the compiler's or the runtime's own, which a pattern such as * would otherwise catch.
static bool may_be_exported(const Symbol *symbol) {
  return symbol->defined && symbol->bind != STB_LOCAL && !is_runtime_call(symbol->name) &&
         !is_registration_symbol(symbol->name) && !is_reference_list(symbol->name) &&
         !MATCHES_ONE_OF(symbol->name, "__*", "DW.ref.*", "libcudart_static_*");
}

Table symbols_to_export(const Plan *plan) {
  Table chosen = {0};
  Strings names = {0};
  if (!plan->request.settings->exports.count) return chosen;
  EACH(input, plan->selection.objects)
    EACH_REF(symbol, input->object->symbols)
      if (may_be_exported(symbol)) PUSH(names, symbol->name);
  Strings readable = demangle_all(names);
  EACH(pattern, plan->request.settings->exports) {
    bool matched = false;
    for (size_t i = 0; i < names.count; i++) {
      if (!matches_symbol(pattern, names.items[i], readable.items[i])) continue;
      table_add(&chosen, names.items[i], NULL);
      matched = true;
    }
    if (!matched) warn("--cudasep-export=%s matches no symbol of this link", pattern);
  }
  return chosen;
}

Strings unhide(Drafts *drafts, const Plan *plan, const Table *symbols) {
  Strings functions = {0};
  if (!symbols->entries.count) return functions;
  EACH(input, plan->selection.objects)
    EACH_REF(symbol, input->object->symbols) {
      if (input->object->opaque || symbol->visibility != STV_HIDDEN || symbol->bind == STB_LOCAL ||
          !table_has(symbols, symbol->name))
        continue;
      // The object was compiled to reach a hidden symbol directly, so the symbol can become protected but not
      // preemptible. Data stays protected for good, so that the linker refuses a program's copy relocation
      // for it.
      bool is_data = symbol->defined && symbol->type != STT_FUNC;
      draft_set_visibility(draft_of(drafts, input), INDEX_IN(input->object->symbols, symbol),
                           symbol->defined ? STV_PROTECTED : STV_DEFAULT);
      if (symbol->defined && !is_data) PUSH(functions, symbol->name);
    }
  return functions;
}

// ld does not let a non-PIE program take the address of a protected function. So once the library's own
// references have been bound, such functions get default visibility in its .dynsym.
void restore_visibility(const char *path, Strings unhidden) {
  if (!unhidden.count) return;
  Table names = set_of_keys(unhidden);
  const ElfFile *file = read_elf(path, map_file(path));
  Symbols symbols = read_symbols(file, SHT_DYNSYM);
  EACH_REF(symbol, symbols) {
    if (symbol->visibility != STV_PROTECTED || !table_has(&names, symbol->name)) continue;
    uint64_t entry =
        section_of_type(file, SHT_DYNSYM)->header.sh_offset + INDEX_IN(symbols, symbol) * sizeof(Elf64_Sym);
    overwrite_file(path, entry + offsetof(Elf64_Sym, st_other),
                   bytes_of(&(uint8_t){symbol->other & (uint8_t)~STV_PROTECTED}, 1));
  }
}

void export_through_version_script(const HostLine *line, LineEdits *edits, Strings names) {
  const Item *script = find_item(line, "version-script");
  if (!script || !names.count) return;
  const char *copy =
      scratch_file("exports.map", bytes_of_text(with_global_symbols(read_text(script->value), names)));
  *edit_of_item(edits, script) =
      (ItemEdit){.is_removed = true, .before = STRINGS(format("--version-script=%s", copy))};
}
