// Earlier releases of cudasep bound a library's symbols when it was linked, whether or not a rival would
// exist. This finds where that changes the meaning of host code: a variable that C++ makes one in the process
// is now two, or another file's override of a function is ignored. That is intended between libraries that
// hold the same device code, and a fault with any other file.
#include "audit/checks/judge.h"
#include "audit/load/siblings.h"

// A program exports a symbol only if one of its libraries has it too. If the library hides its variable, the
// program's own definition shows only in the full symbol table.
static Symbols definitions_in(const Loaded *file) {
  Symbols all = file->binary->dynamic.program ? read_symbols(file->binary->elf, SHT_SYMTAB) : (Symbols){0};
  return all.count ? all : file->binary->symbols;
}

// Whether `other` has the definition for the same reason as `library`: for an image of its own.
static bool is_sibling_copy(const Loaded *library, Loaded *other, const Symbol *symbol) {
  if (symbol->type == STT_FUNC && other->binary->dynamic.program) return have_a_common_module(library, other);
  if (recorded_binding(record_of(other), symbol->name)) return true;
  if (!holds_device_code(other->binary)) return false;
  return symbol->type == STT_FUNC || !record_of(other)->present;
}

// Whether the override wins after all. The library calls the function by a second name, and a program that
// was linked through cudasep defines that name too.
static bool is_let_win(const Loaded *library, const char *name) {
  Table calls = call_names_in(library->binary->symbols);
  const Symbol *call = table_get(&calls, name);
  return call && library->bindings[call - library->binary->symbols.items].file != library;
}

// Whether the program's definition is the loader's copy of the library's variable, and the library uses that
// copy through its second name for it. There is then only one variable.
static bool is_followed_copy(const Loaded *library, const Loaded *program, const char *name) {
  for (size_t i = 1; i < library->binary->symbols.count; i++) {
    const char *own = library->binary->symbols.items[i].name;
    if (public_name(own) != own && same(public_name(own), name) && library->bindings[i].file == program)
      return true;
  }
  return false;
}

static void judge_definition(Findings *findings, Loaded *library, Loaded *other, const Symbol *symbol) {
  RecordedBinding recorded = recorded_binding(record_of(library), symbol->name);
  bool overrides = recorded == RECORDED_FUNCTION && other->order < library->order &&
                   symbol->bind == STB_GLOBAL &&
                   (other->binary->dynamic.program || !holds_device_code(other->binary));
  bool splits = recorded == RECORDED_DATA && !is_guard(symbol->name) &&
                (other->order < library->order || symbol->bind != STB_GLOBAL);
  if (!overrides && !splits) return;
  if (overrides && is_let_win(library, symbol->name)) return;
  if (is_followed_copy(library, other, symbol->name) || is_sibling_copy(library, other, symbol)) return;
  add_finding(findings, overrides ? IGNORED_OVERRIDE : SPLIT_SINGLETON,
              format(overrides ? "%s calls its own function, although %s overrides it"
                               : "%s has a private copy of a host variable that %s has too",
                     library->name, other->name),
              library->name, other->name, symbol->name);
}

// When a program at a fixed position takes the address of a library's function, it gets that of its own PLT
// entry. A library that binds the kernel's stub inside itself has registered another address.
static void judge_kernel_addresses(Findings *findings, const Loaded *program) {
  for (size_t i = 1; program->bindings && i < program->binary->symbols.count; i++) {
    const Symbol *symbol = &program->binary->symbols.items[i];
    Definition found = program->bindings[i];
    if (symbol->defined || !symbol->value || !found.file || !holds_device_code(found.file->binary) ||
        found.file->binary->referenced[found.symbol] || is_from_nvidia(found.file->name))
      continue;
    if (entity_at(entities_of(found.file), found.file->binary->symbols.items[found.symbol].value))
      add_finding(findings, SPLIT_KERNEL_ADDRESS,
                  format("%s takes the address of a kernel of %s, and gets another than was registered",
                         program->name, found.file->name),
                  program->name, found.file->name, symbol->name);
  }
}

void judge_splits(Findings *findings, const Process *process) {
  Table libraries = {0}; // recorded name -> Files
  EACH(file, process->files) {
    if (has_fixed_position(file->binary)) judge_kernel_addresses(findings, file);
    if (!file->bindings || file->binary->dynamic.program) continue;
    EACH_REF(entry, record_of(file)->symbols.entries) {
      Files *holders = TABLE_ITEM(&libraries, entry->key, Files);
      PUSH(*holders, file);
    }
  }
  EACH(other, process->files) {
    Symbols symbols = libraries.entries.count ? definitions_in(other) : (Symbols){0};
    EACH_REF(symbol, symbols) {
      bool is_visible = symbol->defined && symbol->bind != STB_LOCAL && symbol->visibility != STV_HIDDEN;
      const Files *holders = is_visible ? table_get(&libraries, symbol->name) : NULL;
      if (!holders) continue;
      EACH(library, *holders) {
        bool would_meet = other->binary->dynamic.program || library->scope == other->scope ||
                          symbol->bind == STB_GNU_UNIQUE;
        if (library != other && would_meet && library->home != other->home)
          judge_definition(findings, library, other, symbol);
      }
    }
  }
}
