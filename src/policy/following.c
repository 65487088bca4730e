#include "policy/following.h"

#include "device/names.h"
#include "device/watching.h"
#include "format/demangle.h"
#include "host/addresses.h"
#include "policy/sure_uploads.h"
#include "runtime/private/holder.h"

typedef struct {
  const FollowingQuestion *question;
  const CallGraph *graph;
  NodeSet registering;
  NodeSet writing_unseen; // the code that leads to a write which is not watched
  bool may_write_any_unseen;
  bool *under_kernels; // by the device graph's nodes
  Table wrappers;      // the index of an object -> the HostSymbol of its module's wrapper
  Table module_anchors;
  Prover *prover;
} Decider;

// The functions that call the runtime with one of these traits, in objects that cannot be edited. The
// follower will not see those calls.
static Addresses unwatched_callers(const FollowingQuestion *question, unsigned traits) {
  const CallGraph *graph = question->graph;
  Addresses callers = {0};
  EACH_REF(call, graph->runtime_calls) {
    if (!question->watching.stays_unedited || !(watched_traits(call->name) & traits) ||
        !symbol_outside_areas(graph->host, call->address))
      continue;
    EACH(user, users_of(graph, call->address)) {
      const Area *area = area_at(graph->host, user);
      if (area && question->watching.stays_unedited[area->object] && !same(area->name, JUMP_SECTION))
        PUSH(callers, user);
    }
  }
  return callers;
}

static bool names_text(const HostCode *host, const char *text) {
  return ANY_REF(symbol, host->symbols, starts_with(symbol->name, text)) ||
         ANY_REF(area, host->areas, starts_with(area->name, ".rodata") && bytes_contain(area->bytes, text));
}

// Whether the file may reach variables through the driver API: cudaGetFuncBySymbol leads to a kernel's
// module, and cuModuleGetGlobal from there to any variable. The follower cannot see such writes.
static bool finds_variables_by_name(const CallGraph *graph) {
  return ANY_REF(call, graph->runtime_calls, IS_ONE_OF(call->name, "cudaGetFuncBySymbol", "cudaGetKernel")) &&
         (names_text(graph->host, "cuModuleGetGlobal") || names_text(graph->host, "cuLibraryGetGlobal"));
}

static Decider start_deciding(const FollowingQuestion *question) {
  const CallGraph *graph = question->graph;
  const DeviceGraph *code = &question->ownership->graph;
  Decider decider = {.question = question,
                     .graph = graph,
                     .registering = registering_functions(graph),
                     .writing_unseen = reaching(graph, unwatched_callers(question, SETS_VARIABLE), NULL),
                     .may_write_any_unseen =
                         question->watching.unread_calls & SETS_VARIABLE || finds_variables_by_name(graph),
                     .under_kernels = no_nodes(code)};
  decider.prover = start_proving(graph, decider.registering);
  EACH_REF(symbol, graph->host->symbols)
    if (symbol->defined && wrapper_id(symbol->name))
      table_add(&decider.wrappers, number_key(symbol->object), symbol);
  EACH(node, code->nodes) decider.under_kernels[node->number] = node->symbol.kind == DEVICE_KERNEL;
  with_uses(code, decider.under_kernels);
  return decider;
}

// Whether code that is not watched names the variable. That includes its registration, without which the
// follower does not know the shadow.
static bool may_be_written_unseen(const Decider *decider, const Entity *entity) {
  return decider->may_write_any_unseen ||
         ANY(user, users_of(decider->graph, entity->address), is_in(decider->writing_unseen, user));
}

static void decide_copy(const Decider *decider, const Entity *entity, const DeviceNode *node,
                        VariableCopy *copy) {
  if (node && node->symbol.managed) return;
  Uploaders uploaders = find_uploaders(decider->prover, entity->address);
  copy->setters = uploaders.sure;
  if (uploaders.sure.count) copy->flags |= COPY_HAS_SETTERS;
  if (may_be_written_unseen(decider, entity)) return;
  // A variable that kernels write must not be overwritten by a sibling's upload. Without PTX that is not
  // known. The copy then follows only if the library has an entry point that may skip its own upload.
  Writing writing =
      node ? writing_by_kernels(decider->question->ownership, node, decider->under_kernels, false)
           : PERHAPS_WRITTEN;
  if (writing == NOT_WRITTEN || (writing == PERHAPS_WRITTEN && uploaders.has_unproved_entry))
    copy->flags |= COPY_FOLLOWS;
}

static const HostSymbol *wrapper_of(const Decider *decider, const Entity *entity) {
  const Area *area = area_at(decider->graph->host, entity->registered_in);
  return area ? table_get(&decider->wrappers, number_key(area->object)) : NULL;
}

static const char *module_of(const Decider *decider, const Entity *entity, const DeviceNode *node) {
  if (node && !node->symbol.weak) return decider->question->ownership->units.items[node->module].id;
  const HostSymbol *wrapper = wrapper_of(decider, entity);
  return wrapper ? wrapper_id(wrapper->name) : "";
}

static bool is_named_by_host(const Decider *decider, const Entity *entity) {
  return ANY(user, users_of(decider->graph, entity->address), !is_in(decider->registering, user));
}

static bool may_be_uploaded(const Decider *decider, const Entity *entity) {
  bool is_static = without_static_prefix(entity->name) != entity->name;
  return !entity->kernel && !is_fixed_device_data(entity->name) &&
         (!(entity->constant || is_static) || is_named_by_host(decider, entity));
}

static const char *anchor_for(const char *key) { return format(ANCHOR_FORMAT, hash_of_name(key)); }

static const char *anchor_of_module(Decider *decider, const char *id) {
  const char **anchor = (const char **)table_place(&decider->module_anchors, id);
  if (!*anchor) *anchor = anchor_for(id);
  return *anchor;
}

Following decide_following(const FollowingQuestion *question) {
  Decider decider = start_deciding(question);
  Following following = {.sees_all_uses = !(question->watching.unread_calls & TAKES_ENTITY) &&
                                          !unwatched_callers(question, TAKES_ENTITY).count};
  Table seen = {0}, anchors = {0};
  Addresses shadows = {0};
  EACH_REF(entity, decider.graph->entities) {
    EntityTraits traits = question->ownership->traits[INDEX_IN(decider.graph->entities, entity)];
    if (!traits.relocatable || !may_be_uploaded(&decider, entity)) continue;
    VariableCopy copy = {.name = entity->name,
                         .anchor = anchor_of_module(&decider, module_of(&decider, entity, traits.node))};
    const HostSymbol *wrapper = wrapper_of(&decider, entity);
    if (wrapper && wrapper->visibility != STV_DEFAULT && !decider.graph->host->binary)
      copy.flags = COPY_IS_HIDDEN;
    if (matches_any_symbol(question->own, without_static_prefix(entity->name))) copy.flags |= COPY_IS_OWN;
    if (!copy.flags) table_add(&anchors, copy.anchor, NULL);
    if (!table_add(&seen, entity->name, NULL)) continue;
    if (traits.node && traits.node->symbol.weak) copy.anchor = anchor_for(entity->name);
    if (!copy.flags) {
      decide_copy(&decider, entity, traits.node, &copy);
      PUSH(shadows, entity->address);
    }
    PUSH(following.copies, copy);
  }
  following.module_anchors = keys_of(&anchors);
  NodeSet naming = reaching(decider.graph, shadows, &decider.registering);
  EACH_REF(symbol, decider.graph->host->symbols)
    if (symbol->defined && is_function(symbol) && is_in(naming, symbol->address))
      PUSH(following.namers, symbol->name);
  return following;
}

bool add_setters(Following *following, const Following *of_linked_file) {
  Table theirs = {0};
  EACH_REF(copy, of_linked_file->copies) table_add(&theirs, copy->name, copy);
  bool is_news = false;
  following->copies = MAP_REF(VariableCopies, copy, following->copies, *copy);
  EACH_REF(copy, following->copies) {
    const VariableCopy *linked = table_get(&theirs, copy->name);
    if (!linked || !(copy->flags & COPY_FOLLOWS)) continue;
    // The setters are taken from the linked file: a function that seemed to be an entry point may have a
    // caller in the code that could not be read.
    is_news |= !same(join(copy->setters, " "), join(linked->setters, " "));
    copy->setters = linked->setters;
    copy->flags = (copy->flags & ~(unsigned)COPY_HAS_SETTERS) | (linked->flags & COPY_HAS_SETTERS);
  }
  Strings namers = strings_from(following->namers, 0);
  add_all(&namers, of_linked_file->namers);
  namers = unique(namers);
  is_news |= namers.count != following->namers.count;
  following->namers = namers;
  return is_news;
}
