#include "runtime/member/routing.h"

#include "runtime/bound/binding.h"
#include "runtime/bound/explanations.h"
#include "runtime/bound/homes.h"
#include "runtime/bound/instances.h"
#include "runtime/joined/cuda_calls.h"
#include "runtime/joined/driver_link.h"
#include "runtime/joined/forwarders.h"
#include "runtime/joined/link_cache.h"
#include <string.h>

// The runtime would report only a number if its link failed, and would link again in the next run.
static void load_and_link_again(void *context) {
  JoinedImage *image = context;
  bool is_kept = !image->has_early_file && can_write_cache();
  if ((char)RUNTIME(__cudaInitModule, void **)(((LoadedImage *)image->loaded)->handles[0]) && !is_kept)
    return;
  PointerList fatbins = {0};
  for (size_t i = 0; i < image->module_count; i++) append_pointer(&fatbins, image->modules[i]->fatbin);
  DriverLink link = link_by_driver(&fatbins, current_architecture());
  if (link.log) explain_failed_link(image, link.log);
  if (!link.log && is_kept)
    write_link_cache(key_of_modules(image->modules, image->module_count), link.fatbin.data, link.fatbin.size);
  carried_free((void *)fatbins.items);
  carried_free(link.fatbin.data);
  carried_free(link.log);
}

static void link_for_later_runs(JoinedImage *image) {
  LoadedImage *loaded = image->loaded;
  if (LOAD(loaded->awaits_link) && __atomic_exchange_n(&loaded->awaits_link, 0, __ATOMIC_SEQ_CST) &&
      current_context())
    with_bindings_locked(load_and_link_again, image);
}

static JoinedImage *image_of_entity(const Entity *entity) {
  return LOAD(((KnownFile *)entity->module->file)->image);
}

// Variables

// A file may have a shadow of its own for a foreign variable. The image must be ready.
static const Alias *foreign_home_of(const Entity *entity, const JoinedImage *image) {
  return map_get(&LOAD(((LoadedImage *)image->loaded)->binding)->homes, joined_hash(entity->name));
}

// The driver would load every image for this, so those with no managed variable are passed over.
static bool has_managed_variable(const JoinedFile *file) {
  EACH_MODULE(module, file)
    EACH_VARIABLE(variable, module)
      if (variable->flags & VARIABLE_IS_MANAGED) return true;
  return !file->has_details;
}

char initialize_managed_variables(char (*initialize_module)(void **handle)) {
  EACH_FILE(file, &loader.set) {
    const KnownFile *known = (KnownFile *)file;
    JoinedImage *image = LOAD(known->image);
    if (!image || !has_managed_variable(file) || (image->is_bound && !prepare_image(image, false))) continue;
    link_for_later_runs(image);
    for (void ***handle = ((LoadedImage *)image->loaded)->handles; handle && *handle; handle++)
      initialize_module(*handle);
    for (const Entity *entity = image->is_bound ? LOAD(known->entities) : NULL; entity;
         entity = entity->next) {
      const Alias *home = entity->variable ? foreign_home_of(entity, image) : NULL;
      if (home && home->variable.flags & VARIABLE_IS_MANAGED) STORE(*(void **)entity->host, address_of(home));
    }
  }
  return 1;
}

// Kernels

// Each stub asks once for its kernel's handle, and launches by that. A kernel that cannot run yet, for lack
// of a library, has its stub as its handle.
static void get_handle(Entity *entity, ForwardedCall *call, bool can_run) {
  void **handle = *argument_of(call, 0);
  *handle = entity->host;
  int error = can_run ? ((int (*)(void **, const void *))call->target)(handle, entity->host) : 0;
  lock_loader();
  if (!error) map_put(&loader.entities, (uintptr_t)*handle, entity);
  unlock_loader();
  answer_call(call, error);
}

static void launch_by_stub(ForwardedCall *call) {
  call->target = strstr(call->forwarded->name, "_ptsz") ? (void *)RUNTIME(cudaLaunchKernel_ptsz, void)
                                                        : (void *)RUNTIME(cudaLaunchKernel, void);
}

// Calls

// Where the call names its kernel or variable. NULL for a graph's node of another kind.
static void **place_of_entity(const ForwardedCall *call) {
  enum { KERNEL_IN_NODE = 2 };
  void **argument = argument_of(call, call->forwarded->position), **parameters = *argument;
  if (call->forwarded->kind == CALL_KEEPS_IN_PARAMETERS) return parameters;
  if (call->forwarded->kind != CALL_KEEPS_IN_NODE) return argument;
  return parameters && !*(const int *)parameters ? parameters + KERNEL_IN_NODE : NULL;
}

static void route_entity(Entity *entity, ForwardedCall *call, void **place) {
  CallKind kind = call->forwarded->kind;
  JoinedImage *image = image_of_entity(entity);
  bool is_bound = image && image->is_bound, only_asks = kind == CALL_QUERIES || kind == CALL_SETS_ATTRIBUTE;
  bool is_ready = !is_bound || prepare_image(image, !entity->variable && !only_asks);
  if (kind == CALL_LAUNCHES_HANDLE && (*place == entity->host || !is_ready)) launch_by_stub(call);
  if (kind == CALL_GETS_HANDLE) {
    get_handle(entity, call, image && is_ready);
  } else if (!is_ready) {
    *argument_of(call, call->forwarded->position) = NULL; // so that the runtime itself sets its last error
  } else if (is_bound && entity->variable) {
    const Alias *home = foreign_home_of(entity, image);
    if (home) *place = (void *)shadow_of(home);
  } else if (is_bound && kind == CALL_KEEPS) {
    make_eager(image);
  }
}

void route_call(Member *member, ForwardedCall *call) {
  CallKind kind = call->forwarded->kind;
  if (kind == CALL_INITIALIZES_MANAGED)
    answer_call(call, initialize_managed_variables((char (*)(void **))call->target));
  if (kind == CALL_INITIALIZES_MANAGED || kind == CALL_ADDS_EDGES || kind == CALL_NAMES_NONE) return;
  JoinedImage *own_image = LOAD(((KnownFile *)member->known)->image);
  if (own_image) link_for_later_runs(own_image);
  prepare_eager_images();
  void **place = place_of_entity(call);
  Entity *entity = place ? map_get(&loader.entities, (uintptr_t)*place) : NULL;
  if (entity) route_entity(entity, call, place);
}
