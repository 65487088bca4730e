#include "runtime/joined/set.h"

#include <string.h>

static bool is_strong(const JoinedSymbol *symbol) { return !(symbol->flags & SYMBOL_WEAK); }

static bool are_twins(const JoinedModule *a, const JoinedModule *b) {
  bool can_compare = a->file->has_details && b->file->has_details;
  return strcmp(a->origin, b->origin) == 0 &&
         (!can_compare || memcmp(a->identity, b->identity, sizeof a->identity) == 0);
}

static void find_original(JoinedSet *set, JoinedModule *module) {
  JoinedModule *first = map_get(&set->originals, module->code_hash);
  for (module->original = first; module->original; module->original = module->original->next_twin)
    if (are_twins(module->original, module)) return;
  module->original = module;
  module->next_twin = first;
  map_put(&set->originals, module->code_hash, module);
}

// Strong definitions are in the order of loading. A name may have thousands of weak ones, so those are not.
static void add_definition(JoinedSet *set, JoinedSymbol *symbol) {
  JoinedSymbol *first = map_get(&set->definitions, symbol->hash);
  JoinedSymbol *last_strong = first ? first->last_strong : NULL;
  bool has_variants = first && (first->has_variants || first->module->original != symbol->module->original);
  JoinedSymbol **place = last_strong ? &last_strong->next : &first;
  symbol->next = *place;
  *place = symbol;
  first->last_strong = is_strong(symbol) ? symbol : last_strong;
  first->has_variants = has_variants;
  map_put(&set->definitions, symbol->hash, first);
}

static bool have_same_code(const JoinedSymbol *a, const JoinedSymbol *b) {
  return !a->code || !b->code || a->code == b->code;
}

bool is_namesake(const JoinedSymbol *symbol, const JoinedSymbol *other) {
  return symbol->module->original != other->module->original && is_strong(symbol) == is_strong(other) &&
         (is_strong(symbol) || !have_same_code(symbol, other));
}

static bool are_same_names(const char *a, const char *b) { return a && b && *a && !strcmp(a, b); }

bool have_same_name(const JoinedFile *a, const JoinedFile *b) {
  return are_same_names(a->linked_name, b->linked_name) || are_same_names(a->soname, b->soname);
}

static bool redefines_symbol_of(const JoinedSet *set, const JoinedModule *module,
                                const JoinedModule *earlier) {
  EACH_SYMBOL(symbol, module)
    for (const JoinedSymbol *known = map_get(&set->definitions, symbol->hash); known && is_strong(known);
         known = known->next)
      if (known->module == earlier && symbol->flags & SYMBOL_DEFINED && is_namesake(symbol, known))
        return true;
  return false;
}

bool is_new_build_of(const JoinedSet *set, const JoinedFile *file, const JoinedFile *earlier) {
  EACH_MODULE(module, file)
    EACH_MODULE(other, earlier) {
      if (module->flags & MODULE_IS_COPY || is_device_runtime_module(module) ||
          strcmp(module->source, other->source) != 0)
        continue;
      if (have_same_name(file, earlier) || redefines_symbol_of(set, module, other)) return true;
    }
  return false;
}

static void add_name(Map *names, const char *name, JoinedFile *file) {
  if (!name || !*name) return;
  file->repeats_name |= map_get(names, joined_hash(name)) != NULL;
  map_put(names, joined_hash(name), file);
}

void add_joined_file(JoinedSet *set, JoinedFile *file) {
  file->next = NULL;
  file->image = NULL;
  file->visit = 0;
  EACH_MODULE(module, file) {
    module->holder = NULL;
    find_original(set, module);
    EACH_SYMBOL(symbol, module)
      if (symbol->flags & SYMBOL_DEFINED && !file->is_private) add_definition(set, symbol);
  }
  file->repeats_name = false;
  add_name(&set->sonames, file->soname, file);
  add_name(&set->linked_names, file->linked_name, file);
  STORE(*(set->last_file ? &set->last_file->next : &set->files), file);
  set->last_file = file;
  if (!set->first_waiting) set->first_waiting = file;
}

// Each file is entered once.
static bool leads_to(const JoinedSet *set, JoinedFile *file, const JoinedFile *goal) {
  if (file == goal) return true;
  if (!file || file->visit == set->visit) return false;
  file->visit = set->visit;
  for (const char *const *name = file->needed; name && *name; name++)
    if (leads_to(set, map_get(&set->sonames, joined_hash(*name)), goal)) return true;
  return false;
}

static bool needs_file(JoinedSet *set, JoinedFile *file, const JoinedFile *other) {
  set->visit++;
  return leads_to(set, file, other);
}

// Between such files one name is one function, as C++ has it. Files without details had no other rule.
static bool are_related(JoinedSet *set, JoinedFile *a, JoinedFile *b) {
  return *a->group || !a->has_details || !b->has_details || needs_file(set, a, b) || needs_file(set, b, a);
}

// As for a host symbol, the file's own scope comes first: itself, and then the libraries that it needs.
// The definition that a module's reference resolves to, or NULL.
static const JoinedSymbol *supplier_for(JoinedSet *set, const JoinedSymbol *reference) {
  JoinedFile *file = reference->module->file;
  const JoinedSymbol *first = map_get(&set->definitions, reference->hash), *needed = NULL;
  if (!first || !first->next) return first;
  for (const JoinedSymbol *known = first; known; known = known->next) {
    if (known->module->file == file && !(needed && is_strong(needed) && !is_strong(known))) return known;
    if (!needed && needs_file(set, file, known->module->file)) needed = known;
  }
  return needed ? needed : first;
}

// The strong definition, in a related file, that takes the place of this weak one; or NULL.
static const JoinedSymbol *override_of(JoinedSet *set, const JoinedSymbol *weak) {
  for (const JoinedSymbol *known = map_get(&set->definitions, weak->hash); known && is_strong(known);
       known = known->next)
    if (are_related(set, weak->module->file, known->module->file)) return known;
  return NULL;
}

uint64_t variable_key(const JoinedVariable *variable) {
  const JoinedModule *module = variable->module;
  uint64_t scope = variable->flags & VARIABLE_IS_WEAK ? joined_hash(module->origin) + variable->size
                                                      : (uintptr_t)module->original;
  return joined_hash(variable->name) + scope * UINT64_C(0x9e3779b97f4a7c15);
}

// Ties

typedef enum { TIED_BY_POINTERS, TIED_BY_CODE, TIED_BY_STATE, TIED_BY_OVERRIDE } TieKind;

typedef struct {
  JoinedSet *set;
  JoinedFile *file;
  bool may_replace;
  void (*note)(void *search, JoinedFile *other, TieKind kind, const char *subject);
} TieSearch;

static void note_tie(TieSearch *search, const JoinedModule *other, TieKind kind, const char *subject) {
  if (other->file != search->file && !other->file->is_private)
    search->note(search, other->file, kind, subject);
}

static void find_ties_of_symbol(TieSearch *search, const JoinedSymbol *symbol) {
  JoinedSet *set = search->set;
  const JoinedSymbol *supplier = !(symbol->flags & SYMBOL_DEFINED) ? supplier_for(set, symbol)
                                 : is_strong(symbol)               ? NULL
                                                                   : override_of(set, symbol);
  if (supplier)
    note_tie(search, supplier->module,
             supplier->flags & SYMBOL_MAY_REACH_STATE ? TIED_BY_STATE : TIED_BY_CODE, supplier->name);
  if (!(symbol->flags & SYMBOL_DEFINED) ||
      !(is_strong(symbol) || symbol->flags & (SYMBOL_IS_STATE | SYMBOL_IS_VARIABLE)))
    return;
  const JoinedSymbol *first = map_get(&set->definitions, symbol->hash);
  if (is_strong(symbol) && !first->has_variants) return;
  for (const JoinedSymbol *known = first; known; known = known->next) {
    if (!is_strong(symbol) && !is_strong(known) && have_same_code(symbol, known) &&
        (symbol->flags | known->flags) & SYMBOL_IS_STATE)
      note_tie(search, known->module, TIED_BY_STATE, symbol->name);
    else if (is_strong(symbol) && known->module->original != symbol->module->original &&
             are_related(set, search->file, known->module->file))
      note_tie(search, known->module, TIED_BY_OVERRIDE, symbol->name);
  }
}

static void find_ties(TieSearch *search) {
  const JoinedFile *file = search->file;
  if (file->is_private) return;
  EACH_MODULE(module, file) {
    if (module->flags & MODULE_HAS_STATE) note_tie(search, module->original, TIED_BY_STATE, module->source);
    EACH_SYMBOL(symbol, module) find_ties_of_symbol(search, symbol);
  }
  if (!(file->flags & MODULE_USES_POINTERS) && !*file->group) return;
  EACH_FILE(other, search->set) {
    if (other == file || other->is_private) continue;
    if (*file->group) search->note(search, other, TIED_BY_CODE, file->group);
    if (file->flags & MODULE_USES_POINTERS && other->flags & MODULE_USES_POINTERS)
      search->note(search, other, TIED_BY_POINTERS, "pointers to device functions");
  }
}

static JoinedFile *root_of(JoinedFile *file) {
  while (file->tied_to) file = file->tied_to;
  return file;
}

// The image keeps its `next`, so a loop over the images goes on.
static void unlink_image(JoinedSet *set, JoinedImage *image) {
  JoinedImage *previous = NULL;
  for (JoinedImage *other = set->images; other != image; other = other->next) previous = other;
  STORE(*(previous ? &previous->next : &set->images), image->next);
  if (set->last_image == image) set->last_image = previous;
  set->bound_count -= image->is_bound;
}

void dissolve_image(JoinedSet *set, JoinedImage *image) {
  unlink_image(set, image);
  append_pointer(&set->dissolved, image);
  for (size_t i = 0; i < image->module_count; i++)
    if (image->modules[i]->holder == image) image->modules[i]->holder = NULL;
  EACH_FILE_OF(file, image) {
    file->image = NULL;
    file->tied_to = NULL;
  }
  set->first_waiting = set->files;
  map_clear(&image->held);
  map_clear(&image->variables);
}

static void gather_tied_files(void *context, JoinedFile *other, TieKind kind, const char *subject) {
  (void)kind, (void)subject;
  TieSearch *search = context;
  if (other->image && search->may_replace) dissolve_image(search->set, other->image);
  if (!other->image && root_of(other) != root_of(search->file))
    root_of(other)->tied_to = root_of(search->file);
}

// Images

// An image in the making.
typedef struct {
  JoinedSet *set;
  JoinedImage *image;
  Map names; // a name's hash -> the JoinedSymbol that the image has
  Map ids;   // a hashed id -> JoinedModule
  uint64_t constant_size;
  JoinedFile *file; // that is being added
} Draft;

static bool give_verdict(JoinedFile *file, JoinVerdict verdict, const JoinedFile *other,
                         const char *subject) {
  file->verdict = verdict;
  file->other = other;
  file->subject = subject;
  return false;
}

static bool can_stand_together(const Draft *draft, const JoinedSymbol *a, const JoinedSymbol *b) {
  if (is_strong(a) && is_strong(b)) return false;
  if (!is_strong(a) && !is_strong(b) && have_same_code(a, b)) return true;
  return are_related(draft->set, a->module->file, b->module->file);
}

void append_to_image(JoinedImage *image, JoinedModule *original) {
  if (image->module_count == image->capacity) {
    JoinedModule **larger =
        carried_allocate(image->capacity = 2 * image->capacity + 8, sizeof(JoinedModule *));
    if (image->module_count) memcpy(larger, image->modules, image->module_count * sizeof(JoinedModule *));
    carried_free(image->modules);
    image->modules = larger;
  }
  image->modules[image->module_count++] = original;
  map_put(&image->held, (uintptr_t)original, original);
}

// `module` is the one that was asked for. The image takes its original.
static bool take_module(Draft *draft, JoinedModule *module) {
  JoinedImage *image = draft->image;
  const JoinedModule *namesake = map_get(&draft->ids, joined_hash(module->original->id));
  if (namesake)
    return give_verdict(draft->file, CLASHES, namesake->file, module->source); // static names hold the id
  map_put(&draft->ids, joined_hash(module->original->id), module);
  EACH_SYMBOL(symbol, module) {
    if (!(symbol->flags & SYMBOL_DEFINED)) continue;
    const JoinedSymbol *rival = map_get(&draft->names, symbol->hash);
    if (rival && !can_stand_together(draft, symbol, rival))
      return give_verdict(draft->file, CLASHES,
                          rival->module->file == draft->file ? module->file : rival->module->file,
                          *symbol->name ? symbol->name : module->source);
    if (!rival || is_strong(symbol)) map_put(&draft->names, symbol->hash, symbol);
  }
  EACH_VARIABLE(variable, module) {
    if (map_get(&image->variables, variable_key(variable))) continue;
    map_put(&image->variables, variable_key(variable), variable);
    bool lives_elsewhere = variable->flags & VARIABLE_IS_STATE && module->original->holder;
    if (variable->flags & VARIABLE_IS_CONSTANT && !lives_elsewhere) draft->constant_size += variable->size;
  }
  append_to_image(image, module->original);
  image->flags |= module->flags;
  image->has_early_file |= !module->file->has_details;
  return true;
}

bool image_holds(const JoinedImage *image, const JoinedModule *module) {
  return map_get(&image->held, (uintptr_t)module->original);
}

const JoinedImage *first_base_of(const JoinedImage *image) {
  while (image->base) image = image->base;
  return image;
}

// No record lists the calls of the device runtime, so it comes along with the code of a file that has it.
static bool take_with_device_runtime(Draft *draft, JoinedModule *supplier) {
  const JoinedImage *its_image = supplier->file->image;
  EACH_MODULE(module, supplier->file)
    if (is_device_runtime_module(module) && its_image && its_image != draft->image &&
        !image_holds(draft->image, module))
      take_module(draft, module);
  return take_module(draft, supplier);
}

// Adds the file's modules, and then all that they need. A private file has all that it needs.
static bool take_file(Draft *draft, JoinedFile *file) {
  JoinedImage *image = draft->image;
  size_t first = image->module_count;
  draft->file = file;
  EACH_MODULE(module, file)
    if (!image_holds(image, module) && !take_module(draft, module)) return false;
  for (size_t i = first; i < image->module_count && !file->is_private; i++) {
    const JoinedModule *module = map_get(&draft->ids, joined_hash(image->modules[i]->id));
    EACH_SYMBOL(symbol, module) {
      bool is_defined = symbol->flags & SYMBOL_DEFINED;
      if (is_defined && is_strong(symbol)) continue;
      const JoinedSymbol *supplier =
          is_defined ? override_of(draft->set, symbol) : supplier_for(draft->set, symbol);
      if (!supplier && is_strong(symbol)) return give_verdict(file, LACKS_SYMBOL, NULL, symbol->name);
      if (supplier && !image_holds(image, supplier->module) &&
          !take_with_device_runtime(draft, supplier->module))
        return false;
    }
  }
  // One file that is too large by itself is left to the linker, which drops what is unused.
  if (first && draft->constant_size > CONSTANT_BANK_SIZE && !*file->group)
    return give_verdict(file, CLASHES, image->modules[0]->file, "more constant data than an image holds");
  return true;
}

// Begins anew, with the base's modules and the files that have been taken so far.
static void start_draft(Draft *draft) {
  JoinedImage *image = draft->image;
  map_clear(&draft->names);
  map_clear(&draft->ids);
  map_clear(&image->held);
  map_clear(&image->variables);
  draft->constant_size = image->module_count = image->flags = 0;
  image->has_early_file = false;
  draft->file = &(JoinedFile){0}; // these have stood together before
  for (size_t i = 0; image->base && i < image->base->module_count; i++)
    if (!image->base->modules[i]->file->is_superseded) take_module(draft, image->base->modules[i]);
  EACH_FILE_OF(file, image) take_file(draft, file);
  draft->file = NULL;
}

static void end_draft(Draft *draft) {
  map_clear(&draft->names);
  map_clear(&draft->ids);
}

// What ties a file to the images that exist already.
typedef struct {
  TieSearch search;
  const JoinedImage *draft; // its files are not earlier ones
  JoinedImage *base;
  bool needs_base, shares_state;
  const JoinedFile *unreachable; // a file whose state or pointers a bound image could not use
  const char *subject;
} EarlierTies;

static bool exchange_pointers(unsigned a, unsigned b) {
  return (a & MODULE_CALLS_INDIRECTLY && b & MODULE_TAKES_ADDRESSES) ||
         (b & MODULE_CALLS_INDIRECTLY && a & MODULE_TAKES_ADDRESSES);
}

static JoinedImage *last_extension(const JoinedSet *set, JoinedImage *image) {
  EACH_IMAGE(later, set)
    if (later->base == image) image = later;
  return image;
}

static void note_earlier_tie(void *context, JoinedFile *other, TieKind kind, const char *subject) {
  EarlierTies *ties = context;
  const JoinedFile *file = ties->search.file;
  if (!other->image || other->image == ties->draft) return;
  bool crosses = kind != TIED_BY_POINTERS && exchange_pointers(file->flags, other->image->flags);
  bool needs_base = crosses || kind == TIED_BY_OVERRIDE;
  bool is_possible = file->has_details && !other->image->has_early_file;
  JoinedImage *base = last_extension(ties->search.set, other->image);
  if ((!is_possible && (needs_base || kind == TIED_BY_STATE)) ||
      (needs_base && ties->needs_base && base != ties->base)) {
    ties->unreachable = other;
    ties->subject = subject;
  }
  if (needs_base || (kind == TIED_BY_POINTERS && is_possible && !ties->needs_base)) ties->base = base;
  ties->needs_base |= needs_base;
  ties->shares_state |= kind == TIED_BY_STATE;
}

// A copy with state uses the variables of its library. Says whether the file has one that is out of date.
static bool has_stale_import(JoinedFile *file) {
  EACH_MODULE(module, file)
    if (module->flags & MODULE_IS_COPY && module->flags & MODULE_HAS_STATE && file->is_private &&
        !*module->origin && module->original->file->is_private)
      return !give_verdict(file, IMPORT_IS_STALE, NULL, module->source);
  return false;
}

// An earlier image may hold a file's module although that file had to wait.
static bool has_module_held_earlier(const JoinedFile *file) {
  EACH_MODULE(module, file)
    if (module->flags & MODULE_HAS_STATE && !(module->flags & MODULE_IS_COPY) && module->original->holder)
      return true;
  return false;
}

static bool try_to_add(Draft *draft, JoinedFile *file, bool is_first) {
  JoinedImage *image = draft->image;
  EarlierTies ties = {.search = {draft->set, file, false, note_earlier_tie}, .draft = image};
  find_ties(&ties.search);
  if (has_stale_import(file)) return false;
  if (ties.unreachable) return give_verdict(file, COMES_LATE, ties.unreachable, ties.subject);
  bool is_bound = ties.base || ties.shares_state || file->imports_state || has_module_held_earlier(file);
  // A file that can register by itself is not drawn into a bound image, nor the reverse.
  if (!is_first && (is_bound != image->is_bound || ties.base != image->base)) return false;
  if (is_first) {
    image->base = ties.base;
    start_draft(draft);
  }
  bool fits = take_file(draft, file);
  if (!fits && is_first && ties.base && !ties.needs_base) {
    image->base = NULL;
    is_bound = ties.shares_state || file->imports_state || has_module_held_earlier(file);
    start_draft(draft);
    fits = take_file(draft, file);
  }
  if (!fits) {
    start_draft(draft);
    return false;
  }
  image->is_bound = is_bound;
  image->needs_base |= ties.needs_base;
  file->verdict = JOINS;
  file->image = image;
  append_pointer(&image->files, file);
  return true;
}

static void finish_image(JoinedSet *set, JoinedImage *image, const char *group) {
  image->key = *group ? joined_hash(group) : 0;
  for (size_t i = 0; i < image->module_count; i++) {
    JoinedModule *module = image->modules[i];
    if (!module->holder) module->holder = image;
    if (module->file->image != image) image->key += module->bytes_hash;
  }
  EACH_FILE_OF(file, image)
    EACH_MODULE(module, file) image->key += module->bytes_hash;
  STORE(*(set->last_image ? &set->last_image->next : &set->images), image);
  set->last_image = image;
  set->bound_count += image->is_bound;
}

// Makes an image of `first` and of the files that are tied to it and fit.
static void make_image(JoinedSet *set, JoinedFile *first) {
  Draft draft = {.set = set, .image = CREATE(JoinedImage)};
  if (try_to_add(&draft, first, true)) {
    EACH_FILE_FROM(file, set->first_waiting)
      if (!file->image && root_of(file) == root_of(first)) try_to_add(&draft, file, false);
    finish_image(set, draft.image, first->group);
  } else {
    map_clear(&draft.image->held);
    map_clear(&draft.image->variables);
    carried_free(draft.image->modules);
    carried_free(draft.image);
  }
  end_draft(&draft);
}

static bool has_unsearched_file(JoinedSet *set, Map *searched, bool may_replace) {
  bool any = false;
  EACH_FILE_FROM(file, set->first_waiting) {
    if (file->image || map_get(searched, (uintptr_t)file)) continue;
    map_put(searched, (uintptr_t)file, file);
    find_ties(&(TieSearch){set, file, may_replace, gather_tied_files});
    any = true;
  }
  return any;
}

JoinedImage *place_files(JoinedSet *set, bool may_replace) {
  if (!set->first_waiting) return NULL;
  for (JoinedImage *image = set->images; may_replace && set->bound_count; image = image->next)
    if (image->is_bound) dissolve_image(set, image);
  EACH_FILE_FROM(file, set->first_waiting) file->tied_to = NULL;
  Map searched = {0};
  while (has_unsearched_file(set, &searched, may_replace)) {
  }
  map_clear(&searched);
  JoinedImage **first_new = set->last_image ? &set->last_image->next : &set->images;
  EACH_FILE_FROM(file, set->first_waiting)
    if (!file->image && !file->is_private) make_image(set, file);
  EACH_FILE_FROM(file, set->first_waiting)
    if (!file->image && file->is_private) make_image(set, file);
  while (set->first_waiting && set->first_waiting->image) set->first_waiting = set->first_waiting->next;
  return *first_new;
}
