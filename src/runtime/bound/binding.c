#include "runtime/bound/binding.h"

#include "runtime/bound/explanations.h"
#include "runtime/bound/homes.h"
#include "runtime/bound/linked_cubin.h"
#include "runtime/joined/between_loads.h"
#include "runtime/joined/cuda_calls.h"
#include "runtime/joined/driver_link.h"
#include "runtime/joined/images.h"
#include "runtime/joined/link_cache.h"
#include "runtime/ptx/entry.h"
#include "runtime/ptx/writer.h"
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  void (*work)(void *context);
  void *context;
} LockedWork;

static void run_locked_work(void *context) {
  static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
  const LockedWork *locked = context;
  pthread_mutex_lock(&lock);
  int mode = exchange_capture_mode(RELAXED_CAPTURE);
  locked->work(locked->context);
  exchange_capture_mode(mode);
  pthread_mutex_unlock(&lock);
}

void with_bindings_locked(void (*work)(void *context), void *context) {
  run_between_loads(run_locked_work, &(LockedWork){work, context});
}

// Code

static bool forces_ptx(void) {
  const char *value = getenv("CUDA_FORCE_PTX_JIT");
  return value && *value && strcmp(value, "0") != 0;
}

static const Entity *kernel_under(const JoinedImage *base, const char *name) {
  EACH_FILE(file, &loader.set) {
    const JoinedImage *image = base;
    while (image && image != LOAD(((KnownFile *)file)->image)) image = image->base;
    for (const Entity *entity = image ? LOAD(((KnownFile *)file)->entities) : NULL; entity;
         entity = entity->next)
      if (!entity->variable && !strcmp(entity->name, name) &&
          (!image->is_bound || binding_of(file->image)->works))
        return entity;
  }
  return NULL;
}

static KernelBudget budget_on_this_gpu(const JoinedImage *base, const char *name) {
  const Entity *kernel = kernel_under(base, name);
  KernelAttributes attributes = kernel ? attributes_of_kernel(kernel->host) : (KernelAttributes){0};
  return (KernelBudget){(unsigned)attributes.registers, (unsigned)attributes.stack};
}

static KernelBudget budget_on_other_gpu(const JoinedImage *base, const char *name) {
  KernelBudget budget = budget_on_this_gpu(base, name);
  return (KernelBudget){budget.registers ? FEWEST_REGISTERS : 0, budget.stack};
}

static LinkKey key_of_request(const BoundCodeRequest *request) {
  const JoinedImage *image = request->image;
  LinkKey key = key_of_modules(image->modules, image->module_count);
  const uint64_t words[] = {
      cudasep_code_digest,         request->architecture,    request->budget_of == budget_on_this_gpu,
      request->exchanges_pointers, request->offers_pointers, forces_ptx()};
  for (size_t i = 0; i < sizeof words / sizeof *words; i++) add_to_key(&key, words[i]);
  for (const JoinedImage *base = image->base; base; base = base->base)
    add_to_key(&key, base->key + base->is_bound);
  for (size_t i = 0; i < image->module_count; i++) {
    add_to_key(&key, map_get(request->own_modules, (uintptr_t)image->modules[i]) != NULL);
    EACH_VARIABLE(variable, image->modules[i])
      add_to_key(&key, map_get(request->foreign_variables, joined_hash(variable->name)) != NULL);
  }
  return key;
}

// Returns a fat binary with a Needs after it. After a failure it returns NULL, and says why if `explains`.
static unsigned char *link_request(const BoundCodeRequest *request, bool explains) {
  LinkKey key = key_of_request(request);
  unsigned char *cached = read_link_cache(key);
  if (cached) return cached;
  BoundCode code = write_bound_code(request);
  DriverLink link = code.obstacle ? (DriverLink){0} : link_by_driver(&code.fatbins, request->architecture);
  if (link.fatbin.size) {
    append_bytes(&link.fatbin, code.needs.data, code.needs.size);
    write_link_cache(key, link.fatbin.data, link.fatbin.size);
  } else if (explains && code.obstacle) {
    explain_obstacle(request->image, &code);
  } else if (explains) {
    explain_failed_link(request->image, link.log);
  }
  carried_free(link.log);
  free_bound_code(&code);
  return (unsigned char *)link.fatbin.data;
}

// Where only pointers tie the image to its base, nothing suggests that any will cross. It may then do
// without.
static unsigned char *link_for_architecture(BoundCodeRequest request, bool explains) {
  const JoinedImage *image = request.image, *first = first_base_of(image);
  const StoredImage *stored = ((LoadedImage *)first->loaded)->stored;
  bool is_possible = !stored || stored->is_plain;
  if (request.exchanges_pointers && image->needs_base && !is_possible) {
    if (explains)
      explain_failure(image,
                      "pointers to device functions cannot be shared with an image that was stored in parts",
                      "", OPEN_THEM_EARLIER);
    return NULL;
  }
  if (request.exchanges_pointers && !image->needs_base) {
    unsigned char *linked = is_possible ? link_request(&request, false) : NULL;
    if (linked) return linked;
    request.exchanges_pointers = false;
  }
  return link_request(&request, explains);
}

static void find_own_modules(const JoinedImage *image, Map *own_modules, bool *has_joined_file) {
  EACH_FILE_OF(file, image) {
    *has_joined_file |= !file->is_private;
    JoinedModule *optimized = ((KnownFile *)file)->optimized;
    if (optimized) map_put(own_modules, (uintptr_t)optimized, optimized);
    EACH_MODULE(module, file)
      if (!(module->flags & MODULE_IS_COPY)) map_put(own_modules, (uintptr_t)module->original, module);
  }
}

static bool has_needs_for(const Binding *binding, unsigned architecture) {
  EACH_POINTER(const Needs, needs, binding->needs)
    if (needs->architecture == architecture) return true;
  return false;
}

// False if the addresses that machine code needs cannot be had.
static bool pin_variables(Binding *binding, const Needs *needs, unsigned char *cubin) {
  EACH_NEED(need, needs) {
    uint64_t name = joined_hash(name_of_need(need));
    void *address = need->kind == NEED_PIN ? address_of(map_get(&binding->homes, name)) : NULL;
    if (need->kind == NEED_PIN && !address) return false;
    if (address) map_put(&binding->pins, name, address);
  }
  undefine_variables(cubin, &binding->pins);
  return true;
}

// The image registers once, so it is linked for every GPU of the machine. Only the current one must succeed.
static bool link_binding(JoinedImage *image, Binding *binding, GrowingText *fatbin) {
  Map own_modules = {0};
  BoundCodeRequest request = {.image = image,
                              .own_modules = &own_modules,
                              .foreign_variables = &binding->homes,
                              .exchanges_pointers = image->base && image->base->flags & MODULE_USES_POINTERS,
                              .refusal = refusal_for(image)};
  find_own_modules(image, &own_modules, &request.offers_pointers);
  int device_count = 0;
  RUNTIME(cudaGetDeviceCount, int *)(&device_count);
  for (int device = -1; device < device_count && (device < 0 || fatbin->size); device++) {
    request.architecture = device < 0 ? current_architecture() : architecture_of_device(device);
    request.budget_of = device < 0 ? budget_on_this_gpu : budget_on_other_gpu;
    unsigned char *linked =
        has_needs_for(binding, request.architecture) ? NULL : link_for_architecture(request, device < 0);
    if (!linked) continue;
    size_t size = size_of_fatbin(linked);
    const Needs *needs = (const Needs *)(linked + size);
    if (pin_variables(binding, needs, linked + CUBIN_OFFSET)) {
      append_pointer(&binding->needs, memcpy(carried_allocate(needs->size, 1), needs, needs->size));
      add_cubin_to_fatbin(fatbin, linked + CUBIN_OFFSET, size - CUBIN_OFFSET, request.architecture);
    }
    carried_free(linked);
  }
  map_clear(&own_modules);
  carried_free((void *)request.refusal);
  return fatbin->size;
}

// Registration

static void register_pin(void **handle, const Binding *binding, const Need *pin) {
  int (*registrar)(void **, const char *, void *, size_t) =
      RUNTIME(__cudaRegisterHostVar, void **, const char *, void *, size_t);
  registrar(handle, name_of_need(pin), map_get(&binding->pins, joined_hash(name_of_need(pin))), pin->size);
}

// Those that the host reads or writes in each context. They must all register before the image is loaded.
static void register_tables(JoinedImage *image, void **handle, const Needs *needs) {
  const JoinedVariable tables[] = {
      {0, 8 * (uint64_t)needs->slot_count, ADDRESSES_NAME, NULL},
      {VARIABLE_IS_CONSTANT, 8 * (uint64_t)needs->bank_slot_count, BANK_ADDRESSES_NAME, NULL},
      {0, needs->translation_bits ? VERSION_COUNT * sizeof(Translation) << needs->translation_bits : 0,
       TRANSLATIONS_NAME, NULL}};
  for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
    if (tables[i].size) ensure_alias(image, handle, &tables[i]);
  EACH_NEED(need, needs)
    if (need->kind != NEED_PIN && need->kind != NEED_FUNCTION && need->kind != NEED_EARLIER_POINTER)
      ensure_alias(image, handle,
                   &(JoinedVariable){need->is_constant ? VARIABLE_IS_CONSTANT : 0, need->size,
                                     name_of_need(need), NULL});
}

static void register_binding(JoinedImage *image, Binding *binding, const GrowingText *fatbin) {
  const Needs *needs = binding->needs.items[0];
  Wrapper *wrapper = CREATE(Wrapper);
  // With that setting the driver passes over the cubins in a fat binary, but not over a bare one.
  *wrapper =
      (Wrapper){WRAPPER_MAGIC_NUMBER, MODULE_WRAPPER, fatbin->data + (forces_ptx() ? CUBIN_OFFSET : 0), NULL};
  void **handle = __cudaRegisterFatBinary(wrapper);
  EACH_NEED(need, needs)
    if (need->kind == NEED_PIN) register_pin(handle, binding, need);
  if (needs->has_portable_versions) register_kernel(handle, &binding->stack_probe, STACK_PROBE_NAME);
  if (needs->needs_output) register_kernel(handle, &binding->output_starter, OUTPUT_STARTER_NAME);
  if (needs->needs_heap) register_kernel(handle, &binding->heap_starter, HEAP_STARTER_NAME);
  register_bound_entities(image, handle, &binding->homes);
  EACH_POINTER(const Needs, for_one_gpu, binding->needs) register_tables(image, handle, for_one_gpu);
  __cudaRegisterFatBinaryEnd(handle);
}

static const Map *homes_once_bound(JoinedImage *image) {
  const Binding *binding = binding_of(image);
  return binding->works ? &binding->homes : NULL;
}

Binding *binding_of(JoinedImage *image) {
  LoadedImage *loaded = image->loaded;
  if (loaded->binding) return loaded->binding;
  Binding *binding = CREATE(Binding);
  GrowingText fatbin = {0};
  const JoinedVariable *lost = find_homes(image, &binding->homes, homes_once_bound);
  if (lost)
    explain_failure(image, "the library that it imports from does not offer the variable ", lost->name,
                    "link both again with cudasep, and with the shared CUDA runtime");
  binding->works = !lost && link_binding(image, binding, &fatbin);
  if (binding->works) register_binding(image, binding, &fatbin);
  STORE(loaded->binding, binding);
  return binding;
}
