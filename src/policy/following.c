#include "policy/following.h"

#include "device/identity.h"
#include "format/demangle.h"
#include "host/addresses.h"
#include "policy/sure_uploads.h"
#include "runtime/follower.h"
#include "stored/manifest.h"

typedef struct {
  const FollowingQuestion *question;
  const CallGraph *graph;
  NodeSet registering;
  bool *under_kernels; // by the device graph's nodes
  Table wrappers;      // the index of an object -> the HostSymbol of its module's wrapper
  Digest *identities;  // by unit, once they are needed
} Decider;

static bool has_guard_outside(const Decider *decider, NodeSet naming) {
  EACH(guarded, decider->question->data->guarded) {
    const HostSymbol *guard = guarded->guard;
    bool is_outside = !guard || !guard->defined ||
                      (is_preemptible(guard) && !table_has(decider->question->bound, guard->name));
    if (is_outside && is_in(naming, guarded->work)) return true;
  }
  return false;
}

// It may recurse, or hand its own address to a profiler.
static bool is_entry_point(const Decider *decider, uint64_t function) {
  return ALL(user, users_of(decider->graph, function), user == function);
}

// Returns whether an entry point leads to the variable and is not proved to upload it.
static bool list_namers(const Decider *decider, const Entity *entity, NodeSet naming, VariableCopy *copy) {
  HostSymbols namers = {0};
  Addresses entries = {0};
  EACH(symbol, decider->graph->host->symbols) {
    if (!symbol->defined || !is_function(symbol) || !is_in(naming, symbol->address)) continue;
    PUSH(namers, *symbol);
    if (is_entry_point(decider, symbol->address)) PUSH(entries, symbol->address);
  }
  Addresses sure = sure_uploaders(decider->graph, entries, entity->address, naming);
  bool has_unproved_entry = sure.count < entries.count;
  sort_addresses(&sure);
  EACH(symbol, namers) {
    bool sets = !(copy->flags & COPY_CROSSES_SCOPES) && has_address(sure, symbol->address);
    uint64_t hash = text_hash(symbol->name) | 2;
    PUSH(copy->namers, sets ? hash | SURE_SETTER : hash & ~(uint64_t)SURE_SETTER);
    if (sets) copy->flags |= COPY_HAS_SETTERS;
  }
  return has_unproved_entry;
}

static void decide_copy(const Decider *decider, const Entity *entity, const DeviceNode *node,
                        VariableCopy *copy) {
  if (node && node->symbol.managed) return;
  NodeSet naming =
      reaching(decider->graph, (Addresses){(uint64_t *)&entity->address, 1, 0}, &decider->registering);
  if (has_guard_outside(decider, naming)) copy->flags |= COPY_CROSSES_SCOPES;
  bool may_skip_upload = list_namers(decider, entity, naming, copy);
  // Where kernels may count in it, a sibling's upload is wanted only in place of one that this library skips.
  Writing writing =
      node ? writing_by_kernels(decider->question->ownership, node, decider->under_kernels, false)
           : PERHAPS_WRITTEN;
  if (writing == NOT_WRITTEN || (writing == PERHAPS_WRITTEN && may_skip_upload)) copy->flags |= COPY_FOLLOWS;
}

static const HostSymbol *wrapper_of(const Decider *decider, const Entity *entity) {
  const Area *area = area_at(decider->graph->host, entity->registered_in);
  return area ? table_get(&decider->wrappers, number_key(area->object)) : NULL;
}

// C++ makes an inline variable one by its name, whichever modules hold it.
static const char *anchor_for(Decider *decider, const Entity *entity, const DeviceNode *node) {
  Digest key = {0};
  const Unit *unit = node ? &decider->question->ownership->units.items[node->module] : NULL;
  if (unit && !node->symbol.weak) {
    Digest *identity = &decider->identities[node->module];
    if (!identity->low) *identity = code_identity(unit->file, unit->id, unit->codes);
    key = *identity;
  }
  // With no code to read, its id is all that there is of the module.
  if (!unit && wrapper_of(decider, entity)) digest_text(&key, wrapper_of(decider, entity)->name);
  digest_text(&key, without_module_id(entity->name, unit ? unit->id : ""));
  return format(ANCHOR_PREFIX "%s", digest_name(key));
}

static bool is_named_by_host(const Decider *decider, const Entity *entity) {
  return ANY(user, users_of(decider->graph, entity->address), !is_in(decider->registering, user));
}

static Decider start_deciding(const FollowingQuestion *question) {
  const DeviceGraph *code = &question->ownership->graph;
  Decider decider = {.question = question,
                     .graph = question->graph,
                     .under_kernels = no_nodes(code),
                     .identities = allocate(question->ownership->units.count, sizeof(Digest))};
  decider.registering = registering_functions(decider.graph);
  EACH(symbol, decider.graph->host->symbols)
    if (symbol->defined && wrapper_id(symbol->name))
      table_add(&decider.wrappers, number_key(symbol->object), symbol);
  EACH(node, code->nodes) decider.under_kernels[node->number] = node->symbol.kind == DEVICE_KERNEL;
  with_uses(code, decider.under_kernels);
  return decider;
}

VariableCopies decide_following(const FollowingQuestion *question) {
  Decider decider = start_deciding(question);
  VariableCopies copies = {0};
  Table seen = {0};
  for (size_t i = 0; i < decider.graph->entities.count; i++) {
    const Entity *entity = &decider.graph->entities.items[i];
    EntityTraits traits = question->ownership->traits[i];
    if (entity->kernel || !traits.relocatable || !table_add(&seen, entity->name, NULL)) continue;
    bool is_named = is_named_by_host(&decider, entity),
         is_static = without_static_prefix(entity->name) != entity->name;
    if (is_fixed_device_data(entity->name) || ((entity->constant || is_static) && !is_named)) continue;
    VariableCopy copy = {.name = entity->name, .anchor = anchor_for(&decider, entity, traits.node)};
    if (matches_any_symbol(question->own, without_static_prefix(entity->name)))
      copy.flags = COPY_IS_OWN;
    else
      decide_copy(&decider, entity, traits.node, &copy);
    const HostSymbol *wrapper = wrapper_of(&decider, entity);
    if (wrapper && wrapper->visibility != STV_DEFAULT)
      copy.flags |= copy.flags & COPY_CROSSES_SCOPES ? COPY_OF_HIDDEN_MODULE : COPY_IS_HIDDEN;
    PUSH(copies, copy);
  }
  return copies;
}

Bytes following_record(VariableCopies copies) {
  Buffer record = {0};
  EACH(copy, copies) {
    put_text(&record, copy->name);
    put_text(&record, copy->anchor);
    put_number(&record, copy->flags, 1);
  }
  return contents_of(record);
}

VariableCopies read_following_record(const ElfFile *file) {
  VariableCopies copies = {0};
  for (Bytes rest = record_in(file, FOLLOWING_RECORD); rest.size;) {
    VariableCopy copy = {.name = take_text(&rest)};
    copy.anchor = take_text(&rest);
    copy.flags = (unsigned)take_number(&rest, 1);
    if (copy.anchor) PUSH(copies, copy);
  }
  return copies;
}
