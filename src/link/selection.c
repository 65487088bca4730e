#include "link/selection.h"

#include "base/memory.h"
#include "base/text.h"
#include "model/names.h"

typedef struct {
  bool referred;  // by an object or a library, and not weakly
  bool wanted;    // that, or by -u
  bool hidden;    // then no shared library can supply it
  bool in_object; // defined by one
  bool strong;    // and not weakly
  bool common;    // only tentatively defined
  bool in_library, strong_in_library;
} Resolution;

typedef struct {
  Inputs *inputs;
  bool resolving; // false where no archive makes the symbols matter
  Table symbols;  // name -> Resolution
  size_t needs;   // how many symbols have been missed so far; ld searches again only when that has grown
  size_t *needs_before; // by group: that count when its latest pass began
  Selection result;
} Selector;

static Resolution *resolution_of(Selector *selector, const char *name) {
  void **place = table_place(&selector->symbols, name);
  return *place ? *place : (*place = NEW(Resolution));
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
  selector->needs +=
      !state->wanted && !state->in_object && !state->common && (state->hidden || !state->in_library);
}

static void refer_to(Selector *selector, Resolution *state) {
  note_need(selector, state);
  state->wanted = state->referred = true;
}

static void resolve_object_symbol(Selector *selector, const Part *part, const Symbol *symbol) {
  Resolution *state =
      resolution_of(selector, symbol->defined ? symbol->name : after_wrapping(selector, symbol->name));
  state->hidden |= symbol->visibility != STV_DEFAULT;
  if (!symbol->defined) {
    if (symbol->bind != STB_WEAK) refer_to(selector, state);
  } else if (symbol->common) {
    note_need(selector, state);

    state->common = true;
  } else {
    bool strong = symbol->bind == STB_GLOBAL;
    bool may_repeat = part->object->elf->sections.items[symbol->section].header.sh_flags & SHF_GROUP;
    selector->result.has_conflict |=
        strong && state->strong && !may_repeat && part->member && part->object->modules.count;
    state->in_object = true;
    state->strong |= strong;
  }
}

static void take_object(Selector *selector, Part *part, size_t input) {
  if (!part || part->taken || part->dropped) return;
  part->taken = true;
  part->input = input;
  PUSH(selector->result.objects, part);
  if (!selector->resolving) return;
  // Of a device link only the modules count: cudasep's mentions are made anew for each link.
  bool is_link = part->object->only_a_device_link;
  EACH(symbol, part->object->symbols) {
    bool is_mention = is_link && !symbol->defined && symbol->visibility != STV_DEFAULT;
    if (symbol->bind == STB_LOCAL || (is_mention && !starts_with(symbol->name, WRAPPER))) continue;
    Symbol plain = *symbol;
    if (is_mention) plain.visibility = STV_DEFAULT;
    resolve_object_symbol(selector, part, &plain);
  }
}

static bool is_exported(const Symbol *symbol) {
  return symbol->defined && symbol->bind != STB_LOCAL && !symbol->other_version;
}

// Only a real definition of data can complete a tentative one.
static bool is_real_data(const Symbol *symbol) {
  return symbol->section && symbol->bind == STB_GLOBAL && symbol->type != STT_FUNC;
}

static bool is_tentative(const Selector *selector, const char *name) {
  const Resolution *state = table_get(&selector->symbols, name);
  return state && state->common && !state->strong && !state->strong_in_library;
}

// -u alone takes members from archives, but makes no shared library needed.
static bool supplies_missing(const Selector *selector, const Object *object) {
  EACH(symbol, object->symbols) {
    const Resolution *state = is_exported(symbol) ? table_get(&selector->symbols, symbol->name) : NULL;
    if (!state) continue;
    if (is_missing(selector, symbol->name) && (state->referred || !is_shared_library(object))) return true;
    if (is_real_data(symbol) && is_tentative(selector, symbol->name)) return true;
  }
  return false;
}

static void take_library(Selector *selector, Part *part, bool as_needed) {
  if (part->taken || !selector->resolving || (as_needed && !supplies_missing(selector, part->object))) return;
  part->taken = true;
  EACH(symbol, part->object->symbols) {
    if (is_exported(symbol)) {
      Resolution *state = resolution_of(selector, symbol->name);
      state->in_library = true;
      state->strong_in_library |= is_real_data(symbol);
    } else if (!symbol->defined && symbol->bind == STB_GLOBAL && !symbol->versioned) {
      refer_to(selector, resolution_of(selector, symbol->name));
    }
  }
}

static bool completes_tentative(const Selector *selector, InputFile *file, const IndexEntry *entry) {
  const Part *part = is_tentative(selector, entry->symbol) ? part_of(file, entry->member) : NULL;
  if (!part) return false;
  EACH(symbol, part->object->symbols)
    if (same(symbol->name, entry->symbol)) return is_real_data(symbol);
  return false;
}

static void search_archive(Selector *selector, InputFile *file, size_t input) {
  for (size_t before = SIZE_MAX; before != selector->needs;) {
    before = selector->needs;
    EACH(entry, file->archive->index)
      if (is_missing(selector, entry->symbol) || completes_tentative(selector, file, entry))
        take_object(selector, part_of(file, entry->member), input);
  }
}

static void visit(Selector *selector, size_t index) {
  const Input *input = &selector->inputs->list.items[index];
  InputFile *file = input->file;
  if (file->archive && input->whole) {
    for (size_t i = 0; i < file->archive->members.count; i++) take_object(selector, part_of(file, i), index);
  } else if (file->archive) {
    search_archive(selector, file, index);
  } else if (is_shared_library(file->parts[0]->object)) {
    take_library(selector, file->parts[0], input->as_needed && !selector->inputs->resolves_backwards);
  } else if (!input->lazy || input->whole || supplies_missing(selector, file->parts[0]->object)) {
    take_object(selector, file->parts[0], index);
  }
}

// Visits a run of inputs. Of the groups, the first `group_count` can lie inside it.
static void visit_run(Selector *selector, Group run, size_t group_count) {
  const Group *groups = selector->inputs->groups.items;
  for (size_t i = run.first; i < run.end; i++) {
    for (size_t inner = 0; inner < group_count; inner++)
      if (groups[inner].first == i) selector->needs_before[inner] = selector->needs;
    visit(selector, i);
    for (size_t inner = 0; inner < group_count; inner++)
      while (groups[inner].end == i + 1 && groups[inner].first >= run.first &&
             selector->needs_before[inner] != selector->needs) {
        selector->needs_before[inner] = selector->needs;
        visit_run(selector, groups[inner], inner);
      }
  }
}

static void reset(Selector *selector) {
  EACH(entry, selector->inputs->files.entries) {
    const InputFile *file = entry->value;
    for (size_t i = 0; i < (file->archive ? file->archive->members.count : 1); i++)
      if (file->parts[i]) file->parts[i]->taken = false;
  }
  EACH(input, selector->inputs->list) {
    selector->resolving |= input->file->archive || input->lazy;
    if (!input->file->archive && is_shared_library(input->file->parts[0]->object))
      PUSH(selector->result.libraries, input->file->parts[0]);
  }
}

Selection select_parts(Inputs *inputs, Seeds seeds, Parts leading) {
  Selector selector = {.inputs = inputs, .needs_before = allocate(inputs->groups.count, sizeof(size_t))};
  reset(&selector);
  EACH(name, inputs->undefined) resolution_of(&selector, *name)->wanted = true;
  EACH(seed, seeds)
    *resolution_of(&selector, seed->name) = (Resolution){.referred = true,
                                                         .wanted = true,
                                                         .hidden = seed->state == SEED_UNDEFINED_HIDDEN,
                                                         .in_object = seed->state == SEED_DEFINED};
  EACH(part, leading) take_object(&selector, *part, 0);
  size_t before;
  do {
    before = selector.needs;
    visit_run(&selector, (Group){0, inputs->list.count}, inputs->groups.count);
  } while (inputs->resolves_backwards && before != selector.needs);
  return selector.result;
}
