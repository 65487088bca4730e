#include "link/selection.h"

#include "base/memory.h"
#include "base/text.h"
#include "model/names.h"

typedef struct {
  bool wanted;    // an object or a library refers to it, and not weakly
  bool hidden;    // then no shared library can supply it
  bool in_object; // defined by one
  bool strong;    // and not weakly
  bool common;    // only tentatively defined
  bool in_library;
} Resolution;

typedef struct {
  Inputs *inputs;
  bool resolving; // false where no archive makes the symbols matter
  Table symbols;  // name -> Resolution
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

static void resolve_object_symbol(Selector *selector, const Symbol *symbol) {
  Resolution *state =
      resolution_of(selector, symbol->defined ? symbol->name : after_wrapping(selector, symbol->name));
  state->hidden |= symbol->visibility != STV_DEFAULT;
  if (!symbol->defined) {
    state->wanted |= symbol->bind != STB_WEAK;
  } else if (symbol->common) {
    state->common = true;
  } else {
    bool strong = symbol->bind == STB_GLOBAL;
    if (strong && state->strong) selector->result.conflict = symbol->name;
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
    resolve_object_symbol(selector, &plain);
  }
}

static bool is_exported(const Symbol *symbol) {
  return symbol->defined && symbol->bind != STB_LOCAL && !symbol->other_version;
}

static void take_library(Selector *selector, Part *part, bool as_needed) {
  if (part->taken || !selector->resolving) return;
  bool needed = !as_needed;
  EACH(symbol, part->object->symbols)
    needed = needed || (is_exported(symbol) && is_missing(selector, symbol->name));
  if (!needed) return;
  part->taken = true;
  EACH(symbol, part->object->symbols) {
    if (is_exported(symbol))
      resolution_of(selector, symbol->name)->in_library = true;
    else if (!symbol->defined && symbol->bind == STB_GLOBAL && !symbol->versioned)
      resolution_of(selector, symbol->name)->wanted = true;
  }
}

// A tentative definition takes a member only for a real definition of data.
static bool completes_common(const Selector *selector, InputFile *file, const IndexEntry *entry) {
  const Resolution *state = table_get(&selector->symbols, entry->symbol);
  const Part *part = state && state->common && !state->in_object ? part_of(file, entry->member) : NULL;
  if (!part) return false;
  EACH(symbol, part->object->symbols)
    if (same(symbol->name, entry->symbol))
      return symbol->section && symbol->bind == STB_GLOBAL && symbol->type != STT_FUNC;
  return false;
}

static void search_archive(Selector *selector, InputFile *file, size_t input) {
  for (size_t before = SIZE_MAX; before != selector->result.objects.count;) {
    before = selector->result.objects.count;
    EACH(entry, file->archive->index)
      if (is_missing(selector, entry->symbol) || completes_common(selector, file, entry))
        take_object(selector, part_of(file, entry->member), input);
  }
}

static bool supplies_missing(const Selector *selector, const Object *object) {
  EACH(symbol, object->symbols)
    if (is_exported(symbol) && is_missing(selector, symbol->name)) return true;
  return false;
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

static void revisit_until_settled(Selector *selector, size_t first, size_t last) {
  for (size_t before = SIZE_MAX;
       before != selector->result.objects.count + selector->symbols.entries.count;) {
    before = selector->result.objects.count + selector->symbols.entries.count;
    for (size_t i = first; i <= last; i++) visit(selector, i);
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
  Selector selector = {.inputs = inputs};
  reset(&selector);
  EACH(name, inputs->undefined) resolution_of(&selector, *name)->wanted = true;
  EACH(seed, seeds)
    *resolution_of(&selector, seed->name) = (Resolution){.wanted = true,
                                                         .hidden = seed->state == SEED_UNDEFINED_HIDDEN,
                                                         .in_object = seed->state == SEED_DEFINED};
  EACH(part, leading) take_object(&selector, *part, 0);
  size_t group_start = 0;
  for (size_t i = 0; i < inputs->list.count; i++) {
    const Input *input = &inputs->list.items[i];
    if (i && input[-1].group != input->group) group_start = i;
    visit(&selector, i);
    // The zeroed item after the last one ends a group too.
    if (input->group && input[1].group != input->group) revisit_until_settled(&selector, group_start, i);
  }
  if (inputs->resolves_backwards && inputs->list.count)
    revisit_until_settled(&selector, 0, inputs->list.count - 1);
  return selector.result;
}
