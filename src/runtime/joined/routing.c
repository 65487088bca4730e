#include "runtime/joined/routing.h"

#include "runtime/joined/between_loads.h"
#include "runtime/joined/binding.h"
#include "runtime/joined/constants.h"
#include "runtime/joined/cuda_calls.h"
#include "runtime/joined/driver_link.h"
#include "runtime/joined/forwarders.h"
#include <string.h>

typedef struct {
  void **handle;
  bool succeeded;
} ModuleLoad;

static void load_module(void *context) {
  ModuleLoad *load = context;
  load->succeeded = (char)RUNTIME(__cudaInitModule, void **)(load->handle);
}

// The runtime would report only a number if its link failed, and would link again in the next run.
static void link_for_later_runs(JoinedImage *image) {
  LoadedImage *loaded = image->loaded;
  if (!LOAD(loaded->awaits_link) || !__atomic_exchange_n(&loaded->awaits_link, 0, __ATOMIC_SEQ_CST) ||
      !current_context())
    return;
  bool is_kept = !image->has_early_file && can_write_cache();
  ModuleLoad load = {.handle = loaded->handles[0]};
  run_between_loads(load_module, &load);
  if (load.succeeded && !is_kept) return;
  DriverLink link = link_by_driver(image->modules, image->module_count);
  if (!link.fatbin) explain_failed_link(image, link.log);
  carried_free(link.fatbin);
  carried_free(link.log);
}

static KnownFile *file_of_entity(const Entity *entity) { return (KnownFile *)entity->module->file; }

// Variables

static const Alias *home_of(const Entity *entity, JoinedImage *image) {
  uint64_t context = current_context();
  const Binding *binding = context ? binding_of(image, context) : NULL;
  return binding && binding->works ? map_get(&binding->homes, variable_key(entity->variable)) : NULL;
}

static void route_variable(const Entity *entity, ForwardedCall *call, void **place) {
  CallKind kind = call->forwarded->kind;
  JoinedImage *image = LOAD(file_of_entity(entity)->image);
  const Alias *home = image && image->is_bound ? home_of(entity, image) : NULL;
  if (home) *place = home->handle ? (void *)&home->shadow : home->shadow;
  if (entity->variable->flags & VARIABLE_IS_CONSTANT && kind != CALL_QUERIES)
    route_constant(call, entity->variable);
}

// The driver would load every image for this, so those with no managed variable are passed over.
static bool has_managed_variable(const JoinedImage *image) {
  for (size_t i = 0; i < image->module_count; i++)
    EACH_VARIABLE(variable, image->modules[i])
      if (variable->flags & VARIABLE_IS_MANAGED) return true;
  return image->has_early_file;
}

static void point_to_managed_variables(const KnownFile *known) {
  JoinedImage *image = LOAD(known->image);
  for (const Entity *entity = image && image->is_bound ? LOAD(known->entities) : NULL; entity;
       entity = entity->next) {
    const Alias *home =
        entity->variable && entity->variable->flags & VARIABLE_IS_MANAGED ? home_of(entity, image) : NULL;
    if (home) STORE(*(void **)entity->host, address_of(home));
  }
}

char initialize_managed_variables(char (*initialize_module)(void **handle)) {
  EACH_FILE(file, &loader.set) {
    JoinedImage *image = LOAD(((KnownFile *)file)->image);
    if (!image || !has_managed_variable(image)) continue;
    link_for_later_runs(image);
    for (void ***handle = ((LoadedImage *)image->loaded)->handles; handle && *handle; handle++)
      initialize_module(*handle);
    point_to_managed_variables((KnownFile *)file);
  }
  return 1;
}

// Kernels

static void note_attribute(Entity *entity, const ForwardedCall *call) {
  unsigned attribute = (unsigned)(uintptr_t)*argument_of(call, 1);
  if (attribute >= ATTRIBUTE_COUNT) return;
  lock_loader();
  if (!entity->attributes) entity->attributes = carried_allocate(ATTRIBUTE_COUNT, sizeof(int));
  entity->attributes[attribute] = (int)(intptr_t)*argument_of(call, 2);
  STORE(entity->set_attributes, entity->set_attributes | 1U << attribute);
  unlock_loader();
}

// A kernel that moves to a later image keeps what it was allowed, such as more shared memory.
static void repeat_attributes(const Entity *entity, KernelAlias *alias) {
  __auto_type set = RUNTIME(cudaFuncSetAttribute, const void *, unsigned, int);
  for (unsigned attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++)
    if (LOAD(entity->set_attributes) >> attribute & 1) set(alias, attribute, entity->attributes[attribute]);
  STORE(alias->has_attributes, 1);
}

// NULL if the kernel's own stub serves, or nothing does.
static KernelAlias *alias_of_kernel(const Entity *entity, Binding **holder) {
  const KnownFile *known = file_of_entity(entity);
  uint64_t context = 0;
  for (JoinedImage *image = LOAD(known->latest); image && image->is_bound; image = image->base) {
    if (!context && !(context = current_context())) return NULL;
    Binding *binding = binding_of(image, context);
    KernelAlias *alias = binding->works ? map_get(&binding->kernels, (uintptr_t)entity) : NULL;
    if (!alias && image != known->image) continue; // a later file's failure does not stop this one
    if (alias && !LOAD(alias->has_attributes)) repeat_attributes(entity, alias);
    *holder = binding;
    return alias;
  }
  return NULL;
}

// Each stub asks once for its kernel's handle, and launches by that. A bound kernel's stub serves as its
// handle.
static void get_handle(Entity *entity, ForwardedCall *call) {
  const JoinedImage *image = LOAD(file_of_entity(entity)->image);
  void **handle = *argument_of(call, 0);
  *handle = entity->host;
  int error =
      !image || image->is_bound ? 0 : ((int (*)(void **, const void *))call->target)(handle, entity->host);
  lock_loader();
  if (!error) map_put(&loader.entities, (uintptr_t)*handle, entity);
  unlock_loader();
  answer_call(call, error);
}

static void route_kernel(Entity *entity, ForwardedCall *call, void **place) {
  CallKind kind = call->forwarded->kind;
  if (kind == CALL_GETS_HANDLE) {
    get_handle(entity, call);
    return;
  }
  Binding *binding = NULL;
  KernelAlias *alias = alias_of_kernel(entity, &binding);
  if (kind == CALL_SETS_ATTRIBUTE) note_attribute(entity, call);
  if (kind == CALL_LAUNCHES_HANDLE && (alias || *place == entity->host))
    call->target = is_per_thread(call) ? (void *)RUNTIME(cudaLaunchKernel_ptsz, void)
                                       : (void *)RUNTIME(cudaLaunchKernel, void);
  if (!alias) return;
  *place = alias;
  if (kind != CALL_QUERIES && kind != CALL_SETS_ATTRIBUTE) update_constants(binding, call);
}

// A graph's parameters are the caller's, so the kernel is replaced in a copy. NULL if they are not a
// kernel's.
static void **kernel_in_parameters(void **argument, CallKind kind) {
  enum { KERNEL_PARAMETERS_SIZE = 56, NODE_SIZE = 256, KERNEL_IN_NODE = 2 };
  static _Thread_local void *copy[NODE_SIZE / sizeof(void *)];
  bool is_node = kind == CALL_KEEPS_IN_NODE;
  if (!*argument || (is_node && *(const int *)*argument)) return NULL;
  *argument = memcpy((void *)copy, *argument, is_node ? NODE_SIZE : KERNEL_PARAMETERS_SIZE);
  return &copy[is_node ? KERNEL_IN_NODE : 0];
}

void route_call(Member *member, ForwardedCall *call) {
  CallKind kind = call->forwarded->kind;
  if (kind == CALL_INITIALIZES_MANAGED)
    answer_call(call, initialize_managed_variables((char (*)(void **))call->target));
  if (kind == CALL_ADDS_EDGES) extend_new_edges(call);
  if (kind == CALL_INITIALIZES_MANAGED || kind == CALL_ADDS_EDGES || kind == CALL_NAMES_NONE) return;
  JoinedImage *own_image = LOAD(((KnownFile *)member->known)->image);
  if (own_image) link_for_later_runs(own_image);
  void **place = argument_of(call, call->forwarded->position);
  if (kind == CALL_KEEPS_IN_PARAMETERS || kind == CALL_KEEPS_IN_NODE)
    place = LOAD(loader.has_bound_image) ? kernel_in_parameters(place, kind) : NULL;
  Entity *entity = place ? map_get(&loader.entities, (uintptr_t)*place) : NULL;
  if (entity && entity->variable) route_variable(entity, call, place);
  if (entity && !entity->variable) route_kernel(entity, call, place);
}
