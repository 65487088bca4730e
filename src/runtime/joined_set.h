// Decides which joined files can be in the next image, and which of their modules it takes. The link, check
// and the loaded libraries all decide with this code.
//
// A file is left out if it lacks a device symbol, or defines one a second time. Once an image is live it
// cannot change, so a file that comes later gets an image of its own, with copies of the code that it calls.
// That is right only while the two share no variable and no pointer to a function.
#pragma once
#include "runtime/joined_record.h"

typedef struct {
  JoinedSymbol symbol;
  JoinedModule *module; // NULL for a free slot
} JoinedDefinition;

typedef struct {
  JoinedFile *files;
  JoinedDefinition *index; // from malloc; by the hash of a symbol, of a module's code or of its id
  size_t capacity;         // a power of two
  size_t chosen_count;
  uint64_t key; // stands for the exact code of all that joins
} JoinedSet;

static inline JoinedDefinition *definition_of(const JoinedSet *set, uint64_t hash) {
  size_t slot = (hash ^ hash >> 32) & (set->capacity - 1);
  while (set->index[slot].module && set->index[slot].symbol.hash != hash)
    slot = (slot + 1) & (set->capacity - 1);
  return &set->index[slot];
}

// Returns false. A live file has passed these tests, and stays.
static inline bool leave_out(JoinedFile *file, JoinVerdict verdict, const JoinedModule *other,
                             const char *subject) {
  if (file->live) return true;
  file->verdict = verdict;
  file->other = other ? other->file : NULL;
  file->subject = subject;
  return false;
}

static inline bool add_definition(JoinedSet *set, JoinedModule *module, JoinedSymbol symbol) {
  JoinedDefinition *known = definition_of(set, symbol.hash);
  const JoinedModule *rival = known->module;
  if (rival && !((symbol.flags | known->symbol.flags) & SYMBOL_WEAK))
    return leave_out(module->file, CLASHES, rival, symbol.name);
  bool overrides = rival && (symbol.flags ^ known->symbol.flags) & SYMBOL_WEAK;
  if (rival && rival->file->live && (overrides || symbol.flags & SYMBOL_IS_STATE))
    return leave_out(module->file, COMES_LATE, rival, *symbol.name ? symbol.name : known->symbol.name);
  if (!rival || rival->file->live || !(symbol.flags & SYMBOL_WEAK))
    *known = (JoinedDefinition){symbol, module};
  return true;
}

static inline bool add_module(JoinedSet *set, JoinedModule *module) {
  JoinedDefinition *twin = definition_of(set, module->code_hash);
  module->original = twin->module ? twin->module : module;
  if (twin->module)
    return !twin->module->file->live ||
           (module->flags & (MODULE_HAS_STATE | MODULE_IS_COPY)) != MODULE_HAS_STATE ||
           leave_out(module->file, COMES_LATE, twin->module, module->source);
  *twin = (JoinedDefinition){{.hash = module->code_hash}, module};
  RecordCursor cursor = module->symbols;
  for (size_t i = 0; i < module->symbol_count; i++) {
    JoinedSymbol symbol = next_symbol(&cursor);
    if (symbol.flags & SYMBOL_DEFINED && !add_definition(set, module, symbol)) return false;
  }
  // The names of static kernels and variables are made from the id.
  return add_definition(set, module, (JoinedSymbol){SYMBOL_DEFINED, joined_hash(module->id), module->source});
}

static inline bool add_files(JoinedSet *set, bool live) {
  for (JoinedFile *file = set->files; file; file = file->next)
    for (size_t i = 0; file->live == live && file->verdict == JOINS && i < file->module_count; i++)
      if (!add_module(set, &file->modules[i])) return false;
  return true;
}

static inline bool has_its_needs(const JoinedSet *set, const JoinedModule *module) {
  RecordCursor cursor = module->symbols;
  for (size_t i = 0; i < module->symbol_count; i++) {
    JoinedSymbol symbol = next_symbol(&cursor);
    if (symbol.flags & SYMBOL_DEFINED) continue;
    const JoinedDefinition *known = definition_of(set, symbol.hash);
    if (!known->module && !(symbol.flags & SYMBOL_WEAK))
      return leave_out(module->file, LACKS_SYMBOL, NULL, symbol.name);
    if (known->module && known->module->file->live && known->symbol.flags & SYMBOL_MAY_REACH_STATE)
      return leave_out(module->file, COMES_LATE, known->module, symbol.name);
  }
  return true;
}

// No symbol shows that one file calls through a pointer that another has made.
static inline bool needs_no_live_pointer(const JoinedSet *set, const JoinedModule *module) {
  unsigned partner = (module->flags & MODULE_CALLS_INDIRECTLY ? MODULE_TAKES_ADDRESSES : 0U) |
                     (module->flags & MODULE_TAKES_ADDRESSES ? MODULE_CALLS_INDIRECTLY : 0U);
  for (const JoinedFile *file = set->files; partner && file; file = file->next)
    for (size_t i = 0; file->live && i < file->module_count; i++)
      if (file->modules[i].flags & partner)
        return leave_out(module->file, COMES_LATE, &file->modules[i], "pointers to device functions");
  return true;
}

static inline bool is_next_member(const JoinedFile *file) { return !file->live && file->verdict == JOINS; }

// False if it has left one more file out.
static inline bool try_members(JoinedSet *set) {
  memset(set->index, 0, set->capacity * sizeof *set->index);
  if (!add_files(set, true) || !add_files(set, false)) return false;
  for (const JoinedFile *file = set->files; file; file = file->next)
    for (size_t i = 0; is_next_member(file) && i < file->module_count; i++)
      if (!has_its_needs(set, &file->modules[i]) || !needs_no_live_pointer(set, &file->modules[i]))
        return false;
  return true;
}

// NOLINTNEXTLINE(misc-no-recursion): each module is entered once
static inline void choose_module(JoinedSet *set, JoinedModule *module) {
  if (module->chosen) return;
  module->chosen = true;
  set->chosen_count++;
  if (module->file->live) set->key += module->bytes_hash;
  RecordCursor cursor = module->symbols;
  for (size_t i = 0; i < module->symbol_count; i++) {
    JoinedSymbol symbol = next_symbol(&cursor);
    JoinedModule *supplier = symbol.flags & SYMBOL_DEFINED ? NULL : definition_of(set, symbol.hash)->module;
    if (supplier) choose_module(set, supplier);
  }
}

// Gives each file that is not live its verdict, and marks the modules of the next image.
static inline void choose_members(JoinedSet *set) {
  size_t entries = 0;
  for (JoinedFile *file = set->files; file; file = file->next) {
    file->verdict = JOINS;
    for (size_t i = 0; i < file->module_count; i++) {
      entries += file->modules[i].symbol_count + 2;
      file->modules[i].chosen = false;
    }
  }
  free(set->index);
  *set = (JoinedSet){.files = set->files, .capacity = 2};
  if (set->files && *set->files->group) set->key = joined_hash(set->files->group);
  while (set->capacity <= entries + entries / 2) set->capacity *= 2;
  set->index = joined_allocate(set->capacity, sizeof *set->index);
  while (!try_members(set)) {
  }
  for (JoinedFile *file = set->files; file; file = file->next)
    for (size_t i = 0; is_next_member(file) && i < file->module_count; i++) {
      set->key += file->modules[i].bytes_hash;
      choose_module(set, file->modules[i].original);
    }
}
