#include "link/plan/planner.h"

#include "device/names.h"
#include "policy/binding_record.h"

static void refuse_if_unreadable(const Object *object) {
  if (object->opaque && object->has_device_code)
    fail("%s: was compiled with -flto, which hides its device code from nvlink; compile it with cudasep-cc "
         "-dc, or add -Xcompiler -fno-lto",
         object->name);
}

static void note_host(Plan *plan, const InputObject *input, const Module *module) {
  if (table_add(&plan->hosts, module->id, input)) return;
  const Object *first = ((const InputObject *)table_get(&plan->hosts, module->id))->object;
  if (!same_bytes(find_module(first->modules, module->id)->fatbin, module->fatbin))
    fail("%s and %s are two builds of one source (module %s), and a link can hold only one; take one off the "
         "line",
         first->name, input->object->name, module->id);
}

// Works out what ld would take if the new device link stood first on the line. That object does not exist
// yet, so its symbols are given as seeds: for each module, a reference to the wrapper and a definition of the
// registrar.
static void select_objects(Plan *plan) {
  Seeds seeds = {0};
  EACH_REF(id, plan->wanted.entries) {
    if (table_has(&plan->copied, id->key) || table_has(&plan->taken_over, id->key)) continue;
    PUSH(seeds, (Seed){format(WRAPPER "%s", id->key),
                       table_has(&plan->remote_modules, id->key) ? SEED_UNDEFINED : SEED_UNDEFINED_HIDDEN});
    PUSH(seeds, (Seed){registrar_of(id->key), SEED_DEFINED});
  }
  plan->selection = select_objects_as_ld(plan->request.inputs, seeds, plan->leading, plan->set_aside);
  plan->hosts = plan->covered = (Table){0};
  EACH(input, plan->selection.objects) {
    refuse_if_unreadable(input->object);
    EACH(module, input->object->modules) note_host(plan, input, module);
    EACH(id, input->object->registered) table_add(&plan->covered, id, input);
  }
}

// Whether the archive has a device-link object among its members.
static bool is_prelinked(const InputFile *file) {
  return ANY_REF(entry, file->archive->index, starts_with(entry->symbol, REGISTRAR));
}

static void add_candidates(const Plan *plan, Candidates *candidates, InputObjects objects, bool off_line) {
  EACH(input, objects) {
    refuse_if_unreadable(input->object);
    EACH(module, input->object->modules)
      if (!is_set_aside(plan, input) && !is_device_runtime(module->id))
        PUSH(*candidates, (Candidate){module, input, off_line});
    EACH(module, input->object->detached) PUSH(*candidates, (Candidate){module, NULL, true});
  }
}

// Best first: the line's archives, then archives beside its shared libraries, then what is off the line.
static Candidates all_candidates(const Plan *plan) {
  Candidates candidates = {0}, open = {0};
  EACH_REF(operand, plan->request.inputs->operands)
    if (operand->file->archive || operand->lazy || operand->file->objects[0]->object->detached.count)
      add_candidates(plan, &candidates, objects_with_modules(operand->file), false);
  EACH_REF(operand, plan->request.inputs->operands)
    if (operand->beside && operand->beside->archive)
      add_candidates(plan, &candidates, objects_with_modules(operand->beside), true);
  PUSH_ALL(candidates, plan->elsewhere);
  Table seen = {0};
  EACH_REF(candidate, candidates)
    if (!table_has(&plan->wanted, candidate->module->id) && table_add(&seen, candidate->module->id, NULL))
      PUSH(open, *candidate);
  return open;
}

// Prefers a shared library's copy of the module, because the host code there shows which of its variables are
// const.
static const Module *with_host_code(const Plan *plan, const Module *module) {
  EACH(library, plan->request.libraries) {
    const Module *same_module =
        is_shared_library(module->object) ? NULL : find_module(embedded_modules(library->object), module->id);
    if (same_module) return same_module;
  }
  return module;
}

static void accept_candidate(Plan *plan, const Candidate *candidate) {
  const char *id = candidate->module->id;
  want_module(plan, id);
  if (candidate->off_line && candidate->input && !table_has(&plan->remote_modules, id)) {
    explain("adding %s: this link's device code needs it", candidate->module->object->name);
    add_leading_object(plan, candidate->input);
  } else if (candidate->off_line && !table_has(&plan->remote_modules, id)) {
    explain("copying the module of %s from %s: this link's device code needs it", module_source(id),
            candidate->module->object->name);
    table_add(&plan->copied, id, with_host_code(plan, candidate->module));
  } else if (!candidate->off_line && candidate->input->member && is_prelinked(candidate->input->file)) {
    // The archive's own device link counts on all of its modules, so all of them move to this one.
    Candidates siblings = {0};
    add_candidates(plan, &siblings, objects_with_modules(candidate->input->file), false);
    EACH_REF(sibling, siblings) want_module(plan, sibling->module->id);
  }
}

static bool has_loose_device_link(const Plan *plan) {
  return ANY(input, plan->leading, input->object->only_a_device_link && !is_set_aside(plan, input));
}

static void want_unused_members(Plan *plan) {
  Candidates candidates = all_candidates(plan);
  const InputFile *file = NULL;
  bool prelinked = false;
  EACH_REF(candidate, candidates) {
    if (!candidate->input || !candidate->input->member) continue;
    if (candidate->input->file != file) {
      file = candidate->input->file;
      prelinked = is_prelinked(file);
    }
    bool nvcc_takes_it =
        candidate->off_line ? table_has(&plan->remote_modules, candidate->module->id) : !prelinked;
    if (nvcc_takes_it) plan->has_unused_members |= want_module(plan, candidate->module->id);
  }
}

static void list_modules(Plan *plan) {
  plan->modules = (Modules){0};
  EACH(input, plan->selection.objects)
    EACH(module, input->object->modules)
      if (table_has(&plan->wanted, module->id) && table_get(&plan->hosts, module->id) == input)
        PUSH(plan->modules, module);
  EACH_REF(id, plan->wanted.entries)
    if (is_remote(plan, id->key)) PUSH(plan->modules, table_get(&plan->remote_modules, id->key));
  EACH_REF(copy, plan->copied.entries)
    if (!table_has(&plan->hosts, copy->key)) PUSH(plan->modules, copy->value);
}

static void add_library_candidates(const Plan *plan, Candidates *candidates) {
  EACH(library, libraries_to_import_from(plan))
    EACH(module, embedded_modules(library->object))
      if (!table_has(&plan->wanted, module->id) && !is_device_runtime(module->id))
        PUSH(*candidates, (Candidate){module, NULL, true});
}

static Candidates needed_candidates(Plan *plan) {
  Candidates candidates = all_candidates(plan), fallbacks = {0}, needed;
  add_candidates(plan, &fallbacks, plan->request.fallbacks, true);
  size_t without_fallbacks = candidates.count;
  EACH_REF(fallback, fallbacks)
    if (!table_has(&plan->wanted, fallback->module->id)) PUSH(candidates, *fallback);
  Candidates with_libraries = {0};
  PUSH_ALL(with_libraries, candidates);
  add_library_candidates(plan, &with_libraries);
  if (find_needed_candidates(plan, plan->modules, with_libraries, &needed)) return needed;

  // Some code is for -dlto alone, so its needs are unknown. Every candidate on the line is taken, and nvlink
  // drops what is unused. Only if there is none are those off the line tried.
  if (!plan->request.takes_fallbacks) {
    plan->withheld |= candidates.count > without_fallbacks;
    candidates.count = without_fallbacks;
  }
  needed = (Candidates){0};
  EACH_REF(candidate, candidates)
    if (!candidate->off_line) PUSH(needed, *candidate);
  return needed.count ? needed : candidates;
}

// One round of the fixed point: selects objects as ld would, and then wants the modules that those call for.
// Returns true if that may change ld's selection, so that another round is needed.
static bool plan_round(Plan *plan) {
  select_objects(plan);
  size_t wanted_before = plan->wanted.entries.count;
  note_waiting_libraries(plan);
  if (drop_unfit_links(plan)) return true;
  EACH_REF(host, plan->hosts.entries)
    if (!table_has(&plan->covered, host->key)) want_module(plan, host->key);
  if (plan->request.takes_all && !has_loose_device_link(plan)) want_unused_members(plan);
  if (plan->wanted.entries.count != wanted_before) return true;
  list_modules(plan);
  if (!plan->modules.count) return false;
  Candidates needed = needed_candidates(plan);
  EACH_REF(candidate, needed) accept_candidate(plan, candidate);
  return needed.count;
}

// If a shared library on the line exports the same module as an archive's member, gold and mold resolve the
// wrapper to the library, and leave the member out. Such members are put at the head of the line. Returns
// whether there was a new one.
static bool adopt_shadowed_members(Plan *plan) {
  size_t before = plan->leading.count;
  EACH(library, plan->selection.libraries)
    EACH(module, library->object->modules) {
      const InputObject *host = table_get(&plan->hosts, module->id);
      if (host && host->member) add_leading_object(plan, host);
    }
  return plan->leading.count != before;
}

static void find_joined_libraries(Plan *plan) {
  const Settings *settings = plan->request.settings;
  EACH(library, plan->request.libraries) {
    JoinedFiles files = joins(settings) ? joined_files_in(library->object->elf) : (JoinedFiles){0};
    EACH(file, files)
      if (same(file->group, settings->group)) PUSH(plan->joined, file);
  }
  plan->suppliers = suppliers_among(plan->joined);
}

static bool may_need(const Plan *plan, Modules users, Modules others) {
  Candidates candidates = MAP(Candidates, module, others, (Candidate){module, NULL, true}), needed;
  return !find_needed_candidates(plan, users, candidates, &needed) || needed.count;
}

// Whether a plugin can give the modules of a waiting library an image apart from its own. Those modules
// register only once, with the first plugin that is opened. In a second plugin, an image that waits for them
// would never be complete, and that plugin's own kernels would not register either.
static bool can_stand_apart(const Plan *plan) {
  Modules remote = FILTER(Modules, module, plan->modules, is_remote(plan, module->id));
  Modules own = FILTER(Modules, module, plan->modules, !is_remote(plan, module->id));
  return remote.count && own.count && !plan->copied.entries.count && !plan->taken_over.entries.count &&
         !may_need(plan, own, remote) && !may_need(plan, remote, own);
}

static void divide_into_images(Plan *plan) {
  const PlanRequest *request = &plan->request;
  bool apart = request->is_last_link && !request->is_program && request->settings->role == ROLE_PRIVATE &&
               can_stand_apart(plan);
  Image image = {0}, remote = {0};
  EACH(module, plan->modules) {
    if (table_has(&plan->copied, module->id))
      PUSH(image.copies, module);
    else if (apart && is_remote(plan, module->id))
      PUSH(remote.modules, module);
    else
      PUSH(image.modules, module);
  }
  PUSH(plan->images, image);
  if (apart) PUSH(plan->images, remote);
}

static bool has_second_names(const Object *library) {
  return library->has_device_code &&
         ANY_REF(symbol, library->symbols,
                 symbol->type == STT_FUNC &&
                     (public_name(symbol->name) != symbol->name || starts_with(symbol->name, CALL_PREFIX)));
}

Plan make_plan(PlanRequest request) {
  Plan plan = {.request = request};
  find_joined_libraries(&plan);
  // A device link must come before the archives from which it pulls modules.
  EACH(link, loose_device_links(request.inputs)) add_leading_object(&plan, link);
  note_takeovers(&plan);
  EACH(id, request.required_ids) want_module(&plan, id);
  while (plan_round(&plan) || adopt_shadowed_members(&plan)) {
  }
  note_unused_archives(&plan);
  judge_copies(&plan);
  leave_out_dropped_libraries(&plan);
  plan.uses_second_names =
      request.is_program && ANY(library, request.libraries, has_second_names(library->object));
  divide_into_images(&plan);
  plan.stores_image = joins(request.settings) && request.sees_host_link &&
                      (request.is_program || request.settings->stores_image) &&
                      (plan.modules.count || plan.joined.count);
  return plan;
}
