#include "link/resolve/selection.h"

#include "device/names.h"

typedef struct {
  const char *name;
  bool referred;  // by an object or a library, and not weakly
  bool wanted;    // referred to, or named by -u
  bool hidden;    // some reference is hidden, so no shared library can supply it
  bool in_object; // an object defines it
  bool strong;    // and not weakly
  bool common;    // only tentatively defined
  bool in_library, strong_in_library;
} Resolution;

typedef struct {
  const Inputs *inputs;
  InputObjects excluded;
  bool resolving;       // false if the line has no archive, so that symbols need not be tracked
  Table symbols;        // name -> Resolution
  Strings needs;        // every symbol that was undefined at some time, in order
  Table searches;       // path -> ArchiveSearch
  size_t *needs_before; // by group: the length of `needs` when its latest pass began
  Selection result;
} Selector;

bool is_taken(const Selection *selection, const InputObject *input) {
  return input->number < selection->taken_at.count && selection->taken_at.items[input->number];
}

bool is_taken_at(const Selection *selection, const InputObject *input, size_t operand) {
  return is_taken(selection, input) && selection->taken_at.items[input->number] == operand + 1;
}

static void mark_taken(Selection *selection, const InputObject *input, size_t operand) {
  while (selection->taken_at.count <= input->number) PUSH(selection->taken_at, 0);
  selection->taken_at.items[input->number] = operand + 1;
}

Selection with_leading_object(const Selection *selection, const InputObject *input) {
  Selection copy = {.libraries = selection->libraries, .has_conflict = selection->has_conflict};
  PUSH_ALL(copy.objects, selection->objects);
  PUSH_ALL(copy.taken_at, selection->taken_at);
  PUSH(copy.objects, input);
  mark_taken(&copy, input, 0);
  return copy;
}

static Resolution *resolution_of(Selector *selector, const char *name) {
  Resolution *state = TABLE_ITEM(&selector->symbols, name, Resolution);
  state->name = name;
  return state;
}

static bool is_missing(const Selector *selector, const char *name) {
  const Resolution *symbol = table_get(&selector->symbols, name);
  return symbol && symbol->wanted && !symbol->in_object && !symbol->common &&
         (symbol->hidden || !symbol->in_library);
}

static const char *after_wrapping(const Selector *selector, const char *name) {
  if (contains(selector->inputs->wrapped, name)) return format("__wrap_%s", name);
  const char *real = after(name, "__real_");
  return real && contains(selector->inputs->wrapped, real) ? real : name;
}

static void note_need(Selector *selector, Resolution *state) {
  if (!state->wanted && !state->in_object && !state->common && (state->hidden || !state->in_library))
    PUSH(selector->needs, state->name);
}

static void refer_to(Selector *selector, Resolution *state) {
  note_need(selector, state);
  state->wanted = state->referred = true;
}

static void resolve_object_symbol(Selector *selector, const InputObject *input, const Symbol *symbol) {
  Resolution *state =
      resolution_of(selector, symbol->defined ? symbol->name : after_wrapping(selector, symbol->name));
  bool loses_library = state->wanted && state->in_library && !state->in_object && !state->hidden;
  state->hidden |= symbol->visibility != STV_DEFAULT;
  if (loses_library && state->hidden && !symbol->defined) PUSH(selector->needs, state->name);
  if (!symbol->defined) {
    if (symbol->bind != STB_WEAK) refer_to(selector, state);
  } else if (symbol->common) {
    note_need(selector, state);
    state->common = true;
  } else {
    bool strong = symbol->bind == STB_GLOBAL;
    bool may_repeat =
        input->object->opaque || section_of(input->object->elf, symbol)->header.sh_flags & SHF_GROUP;
    selector->result.has_conflict |=
        strong && state->strong && !may_repeat && input->member && input->object->modules.count;
    state->in_object = true;
    state->strong |= strong;
  }
}

static void take_object(Selector *selector, const InputObject *input, size_t operand) {
  if (!input || is_taken(&selector->result, input) || lists_input(selector->excluded, input)) return;
  mark_taken(&selector->result, input, operand);
  PUSH(selector->result.objects, input);
  if (!selector->resolving) return;
  // A device-link object has undefined hidden symbols whose only purpose is to set visibility, and a host
  // link redoes those. They must not pull members in, except for the references to modules' wrappers.
  bool is_link = input->object->only_a_device_link;
  EACH_REF(symbol, input->object->symbols) {
    bool sets_visibility = is_link && !symbol->defined && symbol->visibility != STV_DEFAULT;
    if (symbol->bind == STB_LOCAL || (sets_visibility && !starts_with(symbol->name, WRAPPER))) continue;
    Symbol plain = *symbol;
    if (sets_visibility) plain.visibility = STV_DEFAULT;
    resolve_object_symbol(selector, input, &plain);
  }
}

static bool is_exported(const Symbol *symbol) {
  return symbol->defined && symbol->bind != STB_LOCAL && !symbol->other_version;
}

// ld takes a member for a common symbol only if the member has a strong definition of data.
static bool is_real_data(const Symbol *symbol) {
  return (symbol->section || symbol->type == STT_OBJECT) && symbol->defined && !symbol->common &&
         symbol->bind == STB_GLOBAL && symbol->type != STT_FUNC;
}

static bool is_tentative(const Selector *selector, const char *name) {
  const Resolution *state = table_get(&selector->symbols, name);
  return state && state->common && !state->strong && !state->strong_in_library;
}

// -u alone takes members from archives, but makes no shared library needed.
static bool supplies_missing(const Selector *selector, const Object *object) {
  EACH_REF(symbol, object->symbols) {
    const Resolution *state = is_exported(symbol) ? table_get(&selector->symbols, symbol->name) : NULL;
    if (!state) continue;
    if (is_missing(selector, symbol->name) && (state->referred || !is_shared_library(object))) return true;
    if (is_real_data(symbol) && is_tentative(selector, symbol->name)) return true;
  }
  return false;
}

static void take_library(Selector *selector, const InputObject *input, bool as_needed) {
  if (is_taken(&selector->result, input) || !selector->resolving) return;
  if (as_needed && !supplies_missing(selector, input->object)) return;
  mark_taken(&selector->result, input, 0);
  EACH_REF(symbol, input->object->symbols) {
    if (is_exported(symbol)) {
      Resolution *state = resolution_of(selector, symbol->name);
      state->in_library = true;
      state->strong_in_library |= is_real_data(symbol);
    } else if (!symbol->defined && symbol->bind == STB_GLOBAL && !symbol->versioned) {
      refer_to(selector, resolution_of(selector, symbol->name));
    }
  }
}

static bool completes_tentative(const Selector *selector, const InputFile *file, const IndexEntry *entry) {
  const InputObject *input =
      is_tentative(selector, entry->symbol) ? member_object(file, entry->member) : NULL;
  if (!input) return false;
  EACH_REF(symbol, input->object->symbols)
    if (same(symbol->name, entry->symbol)) return is_real_data(symbol);
  return false;
}

// ld scans an archive's index repeatedly, until a pass takes nothing. That is quadratic for a large archive.
// After the first pass, only the entries of newly undefined symbols can matter, so this visits just those, in
// the order in which ld's passes would reach them. The order decides which of two definitions is taken.
typedef struct {
  size_t needs_seen;
  Table first_entry;  // symbol -> IndexEntry; made when a second round needs it
  size_t *next_entry; // one more than the index of the next entry with the same symbol
} ArchiveSearch;

typedef VECTOR(uint64_t) Heap; // the least is first

static void heap_add(Heap *heap, uint64_t value) {
  PUSH(*heap, value);
  size_t at = heap->count - 1;
  for (; at && heap->items[(at - 1) / 2] > value; at = (at - 1) / 2)
    heap->items[at] = heap->items[(at - 1) / 2];
  heap->items[at] = value;
}

static uint64_t heap_take(Heap *heap) {
  uint64_t least = heap->items[0];
  uint64_t value = heap->items[--heap->count]; // the last takes its place, and sinks
  size_t at = 0;
  for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
    if (child + 1 < heap->count && heap->items[child + 1] < heap->items[child]) child++;
    if (heap->items[child] >= value) break;
    heap->items[at] = heap->items[child];
  }
  heap->items[at] = value;
  return least;
}

static void try_entry(Selector *selector, const InputFile *file, const IndexEntry *entry, size_t operand) {
  if (is_missing(selector, entry->symbol) || completes_tentative(selector, file, entry))
    take_object(selector, member_object(file, entry->member), operand);
}

static void index_by_symbol(ArchiveSearch *search, const Archive *archive) {
  search->next_entry = allocate(archive->index.count, sizeof(size_t));
  for (size_t i = archive->index.count; i--;) {
    const IndexEntry **first =
        (const IndexEntry **)table_place(&search->first_entry, archive->index.items[i].symbol);
    if (*first) search->next_entry[i] = INDEX_IN(archive->index, *first) + 1;
    *first = &archive->index.items[i];
  }
}

static void search_archive(Selector *selector, const InputFile *file, size_t operand) {
  const Archive *archive = file->archive;
  uint64_t size = archive->index.count;
  bool is_new = table_add(&selector->searches, file->path, NEW(ArchiveSearch));
  ArchiveSearch *search = table_get(&selector->searches, file->path);
  if (is_new || selector->needs.count - search->needs_seen > size) {
    search->needs_seen = selector->needs.count;
    EACH_REF(entry, archive->index) try_entry(selector, file, entry, operand);
  }
  // A step stands for the moment at which ld would reach an entry: the number of the pass times the size of
  // the index, plus the entry's position.
  Heap steps = {0};
  for (uint64_t next_step = 0;;) {
    for (; search->needs_seen < selector->needs.count; search->needs_seen++) {
      if (!search->next_entry) index_by_symbol(search, archive);
      const IndexEntry *first = table_get(&search->first_entry, selector->needs.items[search->needs_seen]);
      size_t place = first ? INDEX_IN(archive->index, first) + 1 : 0;
      for (; place; place = search->next_entry[place - 1]) {
        uint64_t distance = (place - 1 + size - next_step % size) % size; // it may wrap into the next pass
        heap_add(&steps, next_step + distance);
      }
    }
    if (!steps.count) return;
    uint64_t step = heap_take(&steps);
    next_step = step + 1;
    try_entry(selector, file, &archive->index.items[step % size], operand);
  }
}

static void visit(Selector *selector, size_t index) {
  const Operand *operand = &selector->inputs->operands.items[index];
  const InputFile *file = operand->file;
  if (file->archive && operand->whole) {
    for (size_t i = 0; i < file->archive->members.count; i++)
      take_object(selector, member_object(file, i), index);
  } else if (file->archive) {
    search_archive(selector, file, index);
  } else if (shared_library_in(file)) {
    take_library(selector, file->objects[0], operand->as_needed && !selector->inputs->resolves_backwards);
  } else if (!operand->lazy || operand->whole || supplies_missing(selector, file->objects[0]->object)) {
    take_object(selector, file->objects[0], index);
  }
}

// Visits the operands of `run` in order. At the end of each group inside it, the group is visited again for
// as long as that leaves new symbols undefined. Only the first `group_count` groups can lie inside the run.
static void visit_run(Selector *selector, Group run, size_t group_count) {
  const Group *groups = selector->inputs->groups.items;
  for (size_t i = run.first; i < run.end; i++) {
    for (size_t inner = 0; inner < group_count; inner++)
      if (groups[inner].first == i) selector->needs_before[inner] = selector->needs.count;
    visit(selector, i);
    for (size_t inner = 0; inner < group_count; inner++)
      while (groups[inner].end == i + 1 && groups[inner].first >= run.first &&
             selector->needs_before[inner] != selector->needs.count) {
        selector->needs_before[inner] = selector->needs.count;
        visit_run(selector, groups[inner], inner);
      }
  }
}

static void survey_operands(Selector *selector) {
  EACH_REF(operand, selector->inputs->operands) {
    selector->resolving |= operand->file->archive || operand->lazy;
    if (shared_library_in(operand->file)) PUSH(selector->result.libraries, lone_object(operand->file));
  }
}

Selection select_objects_as_ld(const Inputs *inputs, Seeds seeds, InputObjects leading,
                               InputObjects excluded) {
  Selector selector = {
      .inputs = inputs, .excluded = excluded, .needs_before = allocate(inputs->groups.count, sizeof(size_t))};
  survey_operands(&selector);
  EACH(name, inputs->undefined) resolution_of(&selector, name)->wanted = true;
  EACH(pattern, inputs->undefined_patterns)
    EACH_REF(operand, inputs->operands)
      for (size_t i = 0; operand->file->archive && i < operand->file->archive->index.count; i++) {
        const char *name = operand->file->archive->index.items[i].symbol;
        if (MATCHES_ONE_OF(name, pattern)) resolution_of(&selector, name)->wanted = true;
      }
  EACH_REF(seed, seeds)
    *resolution_of(&selector, seed->name) = (Resolution){.name = seed->name,
                                                         .referred = true,
                                                         .wanted = true,
                                                         .hidden = seed->state == SEED_UNDEFINED_HIDDEN,
                                                         .in_object = seed->state == SEED_DEFINED};
  EACH(input, leading) take_object(&selector, input, 0);
  size_t before;
  do {
    before = selector.needs.count;
    visit_run(&selector, (Group){0, inputs->operands.count}, inputs->groups.count);
  } while (inputs->resolves_backwards && before != selector.needs.count);
  return selector.result;
}
