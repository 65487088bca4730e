#include "link/plan.h"

#include "base/text.h"
#include "link/device_needs.h"
#include "link/old_link.h"
#include "link/settings.h"
#include "link/stand_in.h"
#include "model/names.h"
#include <string.h>

bool want_module(Plan *plan, const char *id) { return table_add(&plan->wanted, id, NULL); }

void adopt_part(Plan *plan, Part *part) {
  EACH(known, plan->leading)
    if (*known == part) return;
  PUSH(plan->leading, part);
}

bool is_lent(const Plan *plan, const char *id) {
  return table_has(&plan->lendable, id) && !table_has(&plan->hosts, id);
}

bool involves_device_code(const Plan *plan) {
  EACH(part, plan->selection.objects)
    if ((*part)->object->has_device_code) return true;
  bool was_asked = settings.exports.count || settings.private_files.count || settings.role == ROLE_MEMBER;
  return plan->modules.count || plan->leading.count || was_asked;
}

static void refuse_if_unreadable(const Object *object) {
  if (object->opaque && object->has_device_code)
    fail("%s: was compiled with -flto, which hides its device code from nvlink; compile it with cudasep-cc "
         "-dc, or add -Xcompiler -fno-lto",
         object->name);
}

static void note_host(Plan *plan, Part *part, const Module *module) {
  if (table_add(&plan->hosts, module->id, part)) return;
  const Object *first = ((Part *)table_get(&plan->hosts, module->id))->object;
  Bytes a = find_module(first->modules, module->id)->fatbin, b = module->fatbin;
  if (a.size != b.size || memcmp(a.data, b.data, a.size) != 0)
    fail("%s and %s are two builds of one source (module %s), and a link can hold only one; take one off the "
         "line",
         first->name, part->object->name, module->id);
}

// The new device link stands first on the line: it refers to each module and defines its registrar.
static void select_objects(Plan *plan) {
  Seeds seeds = {0};
  EACH(id, plan->wanted.entries) {
    PUSH(seeds, (Seed){format(WRAPPER "%s", id->key),
                       table_has(&plan->lendable, id->key) ? SEED_UNDEFINED : SEED_UNDEFINED_HIDDEN});
    PUSH(seeds, (Seed){format(REGISTRAR "%s", id->key), SEED_DEFINED});
  }
  plan->selection = select_parts(plan->inputs, seeds, plan->leading);
  plan->hosts = plan->covered = (Table){0};
  EACH(part, plan->selection.objects) {
    refuse_if_unreadable((*part)->object);
    EACH(module, (*part)->object->modules) note_host(plan, *part, *module);
    EACH(id, (*part)->object->registered) table_add(&plan->covered, *id, *part);
  }
}

static bool is_prelinked(const InputFile *file) {
  EACH(entry, file->archive->index)
    if (starts_with(entry->symbol, REGISTRAR)) return true;
  return false;
}

static void add_offers(Offers *offers, InputFile *file, bool off_line) {
  Parts parts = parts_with_modules(file);
  EACH(part, parts) {
    refuse_if_unreadable((*part)->object);
    EACH(module, (*part)->object->modules)
      if (!(*part)->dropped && !is_device_runtime((*module)->id))
        PUSH(*offers, (Offer){*module, *part, off_line});
  }
}

// Best first: the line's archives, then archives beside its shared libraries, then the spares.
static Offers all_offers(const Plan *plan) {
  Offers offers = {0}, open = {0};
  EACH(input, plan->inputs->list)
    if (input->file->archive || input->lazy) add_offers(&offers, input->file, false);
  EACH(input, plan->inputs->list)
    if (input->beside && input->beside->archive) add_offers(&offers, input->beside, true);
  EACH(spare, plan->spares) PUSH(offers, *spare);
  Table seen = {0};
  EACH(offer, offers)
    if (!table_has(&plan->wanted, offer->module->id) && table_add(&seen, offer->module->id, NULL))
      PUSH(open, *offer);
  return open;
}

static void accept_offer(Plan *plan, const Offer *offer) {
  const char *id = offer->module->id;
  want_module(plan, id);
  if (offer->off_line && !table_has(&plan->lendable, id)) {
    explain("adding %s: this link's device code needs it", offer->module->object->name);
    adopt_part(plan, offer->part ? offer->part : make_stand_in(plan->inputs, offer->module));
  } else if (!offer->off_line && offer->part->member && is_prelinked(offer->part->file)) {
    // The archive's own device link counts on all of its modules, so all of them move to this one.
    Offers siblings = {0};
    add_offers(&siblings, offer->part->file, false);
    EACH(sibling, siblings) want_module(plan, sibling->module->id);
  }
}

// What an object for link-time optimization refers to is unknown, so any member may be needed.
bool has_opaque_object(const Plan *plan) {
  EACH(part, plan->selection.objects)
    if ((*part)->object->opaque) return true;
  return false;
}

static bool has_loose_device_link(const Plan *plan) {
  EACH(part, plan->leading)
    if ((*part)->object->only_a_device_link && !(*part)->dropped) return true;
  return false;
}

static void want_unused_members(Plan *plan) {
  Offers offers = all_offers(plan);
  const InputFile *file = NULL;
  bool prelinked = false;
  EACH(offer, offers) {
    if (!offer->part || !offer->part->member) continue;
    if (offer->part->file != file) prelinked = is_prelinked(file = offer->part->file);
    if (offer->off_line ? table_has(&plan->lendable, offer->module->id) : !prelinked)
      want_module(plan, offer->module->id);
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
      table_add(&plan->lendable, id, *module);
      if (plan->is_program && !table_has(&served, id) && !table_has(&plan->covered, id))
        want_module(plan, id);
    }
  }
}

static void list_modules(Plan *plan) {
  plan->modules = (Modules){0};
  EACH(part, plan->selection.objects)
    EACH(module, (*part)->object->modules)
      if (table_has(&plan->wanted, (*module)->id) && table_get(&plan->hosts, (*module)->id) == *part)
        PUSH(plan->modules, *module);
  EACH(id, plan->wanted.entries)
    if (is_lent(plan, id->key)) PUSH(plan->modules, table_get(&plan->lendable, id->key));
}

// Says whether ld's choice may have changed.
static bool plan_round(Plan *plan) {
  select_objects(plan);
  size_t wanted_before = plan->wanted.entries.count;
  note_deferring_libraries(plan);
  if (drop_unfit_links(plan)) return true;
  EACH(host, plan->hosts.entries)
    if (!table_has(&plan->covered, host->key)) want_module(plan, host->key);
  if ((plan->takes_all || has_opaque_object(plan)) && !has_loose_device_link(plan)) want_unused_members(plan);
  if (plan->wanted.entries.count != wanted_before) return true;
  list_modules(plan);
  if (!plan->modules.count || settings.role == ROLE_MEMBER) return false;
  Offers needed = offers_needed_by(plan->modules, all_offers(plan));
  EACH(offer, needed) accept_offer(plan, offer);
  return needed.count;
}

// A device link must come before the archives from which it pulls modules.
static void lead_with_device_links(Plan *plan) {
  EACH(input, plan->inputs->list) {
    Part *part = input->file->archive ? NULL : input->file->parts[0];
    if (part && part->object->only_a_device_link) adopt_part(plan, part);
  }
}

// gold and mold would take a library's wrapper for the module's, and leave the archive's member out.
static bool adopt_shadowed_members(Plan *plan) {
  size_t before = plan->leading.count;
  EACH(library, plan->selection.libraries)
    EACH(module, (*library)->object->modules) {
      Part *host = table_get(&plan->hosts, (*module)->id);
      if (host && host->member) adopt_part(plan, host);
    }
  return plan->leading.count != before;
}

void make_plan(Plan *plan) {
  lead_with_device_links(plan);
  while (plan_round(plan) || adopt_shadowed_members(plan)) {
  }
}
