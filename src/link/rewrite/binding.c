#include "link/rewrite/binding.h"

#include "base/file.h"
#include "base/scratch.h"
#include "base/text.h"
#include "device/names.h"
#include "format/demangle.h"
#include "format/linker_script.h"
#include <string.h>

static void explain_binding(const Settings *settings, const Reach *reach) {
  static const char *const reasons[] = {
      [BOUND_FUNCTION] = "it reaches ",
      [BOUND_TABLE] = "it points to code that reaches ",
      [BOUND_SHADOW] = "it stands for a device variable",
      [BOUND_STATIC] = "it is a static of a function that reaches the device",
      [BOUND_DATA] = "its object's data is private",
  };
  if (!explaining) return;
  if (settings->bind != BIND_NONE && !settings->role->in_group)
    explain("hiding the registration symbols, so that no other library's modules call in here");
  Strings names = {0};
  EACH(entry, reach->bound.entries)
    ADD(&names, entry->key, ((Bound *)entry->value)->cause ? ((Bound *)entry->value)->cause : "");
  const char **readable = demangle_all(names).items;
  EACH(entry, reach->bound.entries) {
    const Bound *bound = entry->value;
    const char *reason = reasons[bound->kind];
    if (bound->exported)
      explain("binding %s locally: %s%s", readable[0], reason, ends_with(reason, " ") ? readable[1] : "");
    readable += 2;
  }
}

// A function's statics are hidden: linkers do not bind a unique symbol locally on any weaker ground.
static void refer_to_bound(ElfDraft *draft, const Bound *bound) {
  if (bound->exported && !strchr(bound->symbol->name, '@'))
    draft_add_reference(draft, bound->symbol->name, bound->symbol->type,
                        bound->kind == BOUND_STATIC ? STV_HIDDEN : STV_PROTECTED);
}

void bind_by_visibility(const Settings *settings, const Reach *reach, ElfDraft *link) {
  explain_binding(settings, reach);
  EACH(entry, reach->bound.entries) refer_to_bound(link, entry->value);
}

static const char *without_version(const char *name) {
  return strchr(name, '@') ? copy_text(name, strcspn(name, "@")) : name;
}

// mold takes a dynamic list for a list of exports, and binds those too.
LibraryBinding library_binding(const Plan *plan, const HostLine *line, const Reach *reach) {
  explain_binding(plan->request.settings, reach);
  LibraryBinding binding = {.reach = reach, .by_visibility = ends_with(linker_name(line), "mold")};
  EACH(input, plan->selection.objects)
    EACH(symbol, (*input)->object->symbols)
      if (symbol->defined && symbol->bind != STB_LOCAL)
        table_add(&binding.known, without_version(symbol->name), symbol);
  return binding;
}

// A program that took a copy of writable data would silently stop sharing it. Protected, it fails to link.
static bool can_be_listed(const Bound *bound) {
  return bound->kind == BOUND_FUNCTION || bound->kind == BOUND_TABLE;
}

static bool needs_list(const LibraryBinding *binding) {
  if (binding->by_visibility) return false;
  EACH(entry, binding->reach->bound.entries)
    if (((Bound *)entry->value)->exported && can_be_listed(entry->value)) return true;
  return binding->unhidden_functions.count;
}

void bind_library(const LibraryBinding *binding, const HostLine *line, ElfDraft *head, Strings *arguments) {
  // These bind at least every function already, and a list would undo that.
  bool binds_functions = find_item(line, "Bsymbolic") || find_item(line, "Bsymbolic-functions") ||
                         find_item(line, "dynamic-list");
  EACH(entry, binding->reach->bound.entries)
    if (binding->by_visibility || !can_be_listed(entry->value)) refer_to_bound(head, entry->value);
  if (binding->by_visibility)
    EACH(name, binding->unhidden_functions) draft_add_reference(head, *name, STT_FUNC, STV_PROTECTED);
  if (binds_functions || !needs_list(binding)) return;
  Strings preemptible = {0};
  EACH(entry, binding->known.entries)
    if (((Symbol *)entry->value)->visibility == STV_DEFAULT &&
        !table_has(&binding->reach->bound, entry->key) && !is_registration_symbol(entry->key))
      PUSH(preemptible, entry->key);
  const char *path = scratch_path("preemptible.list");
  write_file(path, bytes_of_text(dynamic_list(preemptible)));
  // gold alone binds what a list leaves out only when it is told to.
  if (ends_with(linker_name(line), "gold")) add_linker_word(line, arguments, "-Bsymbolic");
  add_linker_word(line, arguments, format("--dynamic-list=%s", path));
}

static bool is_made_by_linker(const Symbol *symbol) {
  return !symbol->section || symbol->type == STT_NOTYPE || IS_ONE_OF(symbol->name, "_init", "_fini");
}

// What link-time optimization compiled cannot be analysed, so its ordinary functions count as reaching the
// device.
static bool may_reach_unseen(const Plan *plan, const Symbol *symbol) {
  return symbol->type == STT_FUNC && symbol->bind == STB_GLOBAL && !is_allocator(symbol->name) &&
         has_opaque_object(plan);
}

bool revise_binding(LibraryBinding *binding, const Plan *plan, const Object *library) {
  bool revised = false, listed = needs_list(binding);
  const Section *comment = section_named(library->elf, ".comment");
  if (listed && comment && memmem(comment->bytes.data, comment->bytes.size, "mold ", strlen("mold "))) {
    explain("linking again with protected symbols: the linker is mold");
    return binding->by_visibility = true;
  }
  Table looked_up = dynamically_bound(library);
  EACH(symbol, library->symbols) {
    if (!symbol->defined || symbol->bind == STB_LOCAL || symbol->visibility != STV_DEFAULT) continue;
    if (table_has(&binding->reach->bound, symbol->name) && table_has(&looked_up, symbol->name) &&
        !binding->by_visibility) {
      explain("linking again with protected symbols: the linker left %s preemptible", symbol->name);
      revised = binding->by_visibility = true;
    }
    const char *prefix = plan->request.settings->prefix;
    bool is_own = *prefix && starts_with(symbol->name, format("%s__", prefix));
    if (!listed || is_own || is_made_by_linker(symbol) || is_registration_symbol(symbol->name) ||
        table_has(&binding->known, symbol->name) || may_reach_unseen(plan, symbol))
      continue;
    if (!revised)
      explain("linking again: %s comes from an input that could not be seen, and must stay preemptible",
              symbol->name);
    table_add(&binding->known, symbol->name, symbol);
    revised = true;
  }
  return revised;
}
