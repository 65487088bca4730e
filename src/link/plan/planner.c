#include "link/plan/planner.h"

#include "base/text.h"
#include "device/names.h"
#include "format/demangle.h"
#include "link/plan/device_needs.h"
#include "link/plan/existing_links.h"
#include <string.h>

static void refuse_if_unreadable(const Object *object) {
  if (object->opaque && object->has_device_code)
    fail("%s: was compiled with -flto, which hides its device code from nvlink; compile it with cudasep-cc "
         "-dc, or add -Xcompiler -fno-lto",
         object->name);
}

static void note_host(Plan *plan, InputObject *input, const Module *module) {
  if (table_add(&plan->hosts, module->id, input)) return;
  const Object *first = ((InputObject *)table_get(&plan->hosts, module->id))->object;
  Bytes a = find_module(first->modules, module->id)->fatbin, b = module->fatbin;
  if (a.size != b.size || memcmp(a.data, b.data, a.size) != 0)
    fail("%s and %s are two builds of one source (module %s), and a link can hold only one; take one off the "
         "line",
         first->name, input->object->name, module->id);
}

// The new device link stands first on the line: it refers to each module and defines its registrar.
static void select_objects(Plan *plan) {
  Seeds seeds = {0};
  EACH(id, plan->wanted.entries) {
    PUSH(seeds, (Seed){format(WRAPPER "%s", id->key), table_has(&plan->copied, id->key) ? SEED_DEFINED
                                                      : table_has(&plan->remote_modules, id->key)
                                                          ? SEED_UNDEFINED
                                                          : SEED_UNDEFINED_HIDDEN});
    PUSH(seeds, (Seed){format(REGISTRAR "%s", id->key), SEED_DEFINED});
  }
  plan->selection = select_objects_as_ld(plan->request.inputs, seeds, plan->leading);
  plan->hosts = plan->covered = (Table){0};
  EACH(input, plan->selection.objects) {
    refuse_if_unreadable((*input)->object);
    EACH(module, (*input)->object->modules) note_host(plan, *input, *module);
    EACH(id, (*input)->object->registered) table_add(&plan->covered, *id, *input);
  }
}

static bool is_prelinked(const InputFile *file) {
  EACH(entry, file->archive->index)
    if (starts_with(entry->symbol, REGISTRAR)) return true;
  return false;
}

static void add_candidates(Candidates *candidates, InputObjects objects, bool off_line) {
  EACH(input, objects) {
    refuse_if_unreadable((*input)->object);
    EACH(module, (*input)->object->modules)
      if (!(*input)->dropped && !is_device_runtime((*module)->id))
        PUSH(*candidates, (Candidate){*module, *input, off_line});
  }
}

// Best first: the line's archives, then archives beside its shared libraries, then what is off the line.
static Candidates all_candidates(const Plan *plan) {
  Candidates candidates = {0}, open = {0};
  EACH(operand, plan->request.inputs->operands)
    if (operand->file->archive || operand->lazy)
      add_candidates(&candidates, objects_with_modules(operand->file), false);
  EACH(operand, plan->request.inputs->operands)
    if (operand->beside && operand->beside->archive)
      add_candidates(&candidates, objects_with_modules(operand->beside), true);
  EACH(candidate, plan->elsewhere) PUSH(candidates, *candidate);
  Table seen = {0};
  EACH(candidate, candidates)
    if (!table_has(&plan->wanted, candidate->module->id) && table_add(&seen, candidate->module->id, NULL))
      PUSH(open, *candidate);
  return open;
}

// The library's host code would go on using the library's copies of the variables.
static void refuse_state(const Module *module) {
  DeviceSymbols symbols = {0};
  const char *variable = read_module_symbols(module, &symbols) ? NULL : "(its code cannot be read)";
  EACH(symbol, symbols)
    if (symbol->defined && symbol->kind != DEVICE_KERNEL && symbol->kind != DEVICE_FUNCTION &&
        !MATCHES_ONE_OF(symbol->name, "$*", "_ZT*", "__unnamed*", "__const_*", ".*"))
      variable = demangle(symbol->name);
  if (variable || !is_identifier(module->id))
    fail("the device link holds the module of %s, but its object is only in %s, which has its own copy of "
         "the device variable %s; add that object to this link, or make both part of one group",
         module_source(module->id), module->object->name, variable ? variable : module->id);
}

static void accept_candidate(Plan *plan, const Candidate *candidate) {
  const char *id = candidate->module->id;
  want_module(plan, id);
  if (candidate->off_line && !table_has(&plan->remote_modules, id)) {
    explain("adding %s: this link's device code needs it", candidate->module->object->name);
    if (candidate->input) {
      add_leading_object(plan, candidate->input);
    } else {
      refuse_state(candidate->module);
      table_add(&plan->copied, id, candidate->module);
    }
  } else if (!candidate->off_line && candidate->input->member && is_prelinked(candidate->input->file)) {
    // The archive's own device link counts on all of its modules, so all of them move to this one.
    Candidates siblings = {0};
    add_candidates(&siblings, objects_with_modules(candidate->input->file), false);
    EACH(sibling, siblings) want_module(plan, sibling->module->id);
  }
}

static bool has_loose_device_link(const Plan *plan) {
  EACH(input, plan->leading)
    if ((*input)->object->only_a_device_link && !(*input)->dropped) return true;
  return false;
}

static void want_unused_members(Plan *plan) {
  Candidates candidates = all_candidates(plan);
  const InputFile *file = NULL;
  bool prelinked = false;
  EACH(candidate, candidates) {
    if (!candidate->input || !candidate->input->member) continue;
    if (candidate->input->file != file) prelinked = is_prelinked(file = candidate->input->file);
    if (candidate->off_line ? table_has(&plan->remote_modules, candidate->module->id) : !prelinked)
      want_module(plan, candidate->module->id);
  }
}

// A library that was linked with no device link leaves its registrars undefined.
static void note_deferring_libraries(Plan *plan) {
  Table served = {0};
  EACH(library, plan->selection.libraries)
    EACH(id, (*library)->object->registered) table_add(&served, *id, NULL);
  EACH(library, plan->selection.libraries) {
    const Object *object = (*library)->object;
    Table waiting = {0};
    if (object->modules.count)
      EACH(symbol, object->symbols)
        if (!symbol->defined && starts_with(symbol->name, REGISTRAR))
          table_add(&waiting, registrar_id(symbol->name), NULL);
    EACH(module, object->modules) {
      const char *id = (*module)->id;
      if (!table_has(&waiting, id)) continue;
      table_add(&plan->remote_modules, id, *module);
      if (plan->request.is_program && !table_has(&served, id) && !table_has(&plan->covered, id))
        want_module(plan, id);
    }
  }
}

static void list_modules(Plan *plan) {
  plan->modules = (Modules){0};
  EACH(copy, plan->copied.entries) PUSH(plan->modules, copy->value);
  EACH(input, plan->selection.objects)
    EACH(module, (*input)->object->modules)
      if (table_has(&plan->wanted, (*module)->id) && table_get(&plan->hosts, (*module)->id) == *input)
        PUSH(plan->modules, *module);
  EACH(id, plan->wanted.entries)
    if (is_remote(plan, id->key)) PUSH(plan->modules, table_get(&plan->remote_modules, id->key));
}

static Candidates needed_candidates(Plan *plan) {
  Candidates candidates = all_candidates(plan), fallbacks = {0}, needed;
  add_candidates(&fallbacks, plan->request.fallbacks, true);
  size_t without_fallbacks = candidates.count;
  EACH(fallback, fallbacks)
    if (!table_has(&plan->wanted, fallback->module->id)) PUSH(candidates, *fallback);
  if (find_needed_candidates(plan->modules, candidates, &needed)) return needed;

  // With code that cannot be read, any member may be needed. nvlink leaves out what is not.
  if (!plan->request.takes_fallbacks) {
    plan->withheld |= candidates.count > without_fallbacks;
    candidates.count = without_fallbacks;
  }
  needed = (Candidates){0};
  EACH(candidate, candidates)
    if (!candidate->off_line) PUSH(needed, *candidate);
  return needed.count ? needed : candidates;
}

// Says whether ld's choice may have changed.
static bool plan_round(Plan *plan) {
  select_objects(plan);
  size_t wanted_before = plan->wanted.entries.count;
  note_deferring_libraries(plan);
  if (drop_unfit_links(plan)) return true;
  EACH(host, plan->hosts.entries)
    if (!table_has(&plan->covered, host->key)) want_module(plan, host->key);
  // What an object for link-time optimization refers to is unknown, so any member may be needed.
  if ((plan->request.takes_all || has_opaque_object(plan)) && !has_loose_device_link(plan))
    want_unused_members(plan);
  if (plan->wanted.entries.count != wanted_before) return true;
  list_modules(plan);
  if (!plan->modules.count || plan->request.settings->role->image == IMAGE_IN_HUB) return false;
  Candidates needed = needed_candidates(plan);
  EACH(candidate, needed) accept_candidate(plan, candidate);
  return needed.count;
}

// A device link must come before the archives from which it pulls modules.
static void lead_with_device_links(Plan *plan) {
  EACH(operand, plan->request.inputs->operands) {
    InputObject *input = operand->file->archive ? NULL : operand->file->objects[0];
    if (input && input->object->only_a_device_link) add_leading_object(plan, input);
  }
}

// gold and mold would take a library's wrapper for the module's, and leave the archive's member out.
static bool adopt_shadowed_members(Plan *plan) {
  size_t before = plan->leading.count;
  EACH(library, plan->selection.libraries)
    EACH(module, (*library)->object->modules) {
      InputObject *host = table_get(&plan->hosts, (*module)->id);
      if (host && host->member) add_leading_object(plan, host);
    }
  return plan->leading.count != before;
}

Plan make_plan(PlanRequest request) {
  Plan plan = {.request = request};
  EACH(id, request.required_ids) want_module(&plan, *id);
  lead_with_device_links(&plan);
  while (plan_round(&plan) || adopt_shadowed_members(&plan)) {
  }
  PUSH(plan.images, (Image){plan.modules});
  return plan;
}

void abandon_plan(const Plan *plan) {
  EACH(link, plan->set_aside) (*link)->dropped = false;
}
