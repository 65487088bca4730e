#include "runtime/joined/images.h"

#include "runtime/growing.h"
#include "runtime/joined/cuda_calls.h"
#include "runtime/joined/forwarders.h"
#include "runtime/joined/link_cache.h"
#include "runtime/joined/optimized.h"
#include <inttypes.h>
#include <string.h>

static void *registrars[3];          // the runtime's functions, in the order of the last three kinds of call
static JoinedModule *calling_module; // whose callback is running
static Map calling_variables;        // that module's, by their hashed names
static void *no_image;               // its address is the handle with which a bound file's callbacks run

void find_registrars(void) {
  runtime_function(&registrars[0], "__cudaRegisterFunction");
  runtime_function(&registrars[1], "__cudaRegisterVar");
  runtime_function(&registrars[2], "__cudaRegisterManagedVar");
}

static void register_variable(void **handle, void *shadow, const JoinedVariable *variable) {
  VariableRegistrar *registrar =
      (VariableRegistrar *)registrars[variable->flags & VARIABLE_IS_MANAGED ? 2 : 1];
  registrar(handle, shadow, variable->name, variable->name, 0, variable->size,
            (variable->flags & VARIABLE_IS_CONSTANT) != 0, 0);
}

Alias *register_alias(JoinedImage *image, void **handle, const JoinedVariable *variable) {
  Alias *alias = CREATE(Alias);
  *alias = (Alias){.handle = handle, .image = image, .variable = *variable};
  register_variable(handle, &alias->shadow, variable);
  map_put(&((LoadedImage *)image->loaded)->aliases, joined_hash(variable->name), alias);
  return alias;
}

void ensure_alias(JoinedImage *image, void **handle, const JoinedVariable *variable) {
  const LoadedImage *loaded = image->loaded;
  uint64_t name = joined_hash(variable->name);
  if (!map_get(&loaded->aliases, name) && !(loaded->homes && map_get(loaded->homes, name)))
    register_alias(image, handle, variable);
}

// A later image may ask for any of these, and CUDA 12's runtime takes no more once it has loaded the image.
static void register_aliases(JoinedImage *image, void **handle, const JoinedModule *module) {
  EACH_VARIABLE(variable, module)
    if (!is_copied_freely(variable)) ensure_alias(image, handle, variable);
}

static void register_pointer_lists(JoinedImage *image, void **handle) {
  Map seen = {0};
  for (size_t i = 0; i < image->module_count && image->flags & MODULE_USES_POINTERS; i++) {
    const KnownFile *known = (const KnownFile *)image->modules[i]->file;
    if (map_get(&seen, (uintptr_t)known)) continue;
    map_put(&seen, (uintptr_t)known, (void *)known);
    const unsigned char *names = known->names_of_lists;
    for (JoinedVariable list; next_pointer_list(&names, &list);) ensure_alias(image, handle, &list);
  }
  map_clear(&seen);
}

void register_kernel(void **handle, void *stub, const char *name) {
  ((KernelRegistrar *)registrars[0])(handle, stub, name, name, -1, NULL, NULL, NULL, NULL, NULL);
}

// The name under which the file's image has the version of a kernel that is to run.
static const char *name_to_launch(const KnownFile *known, const char *kernel) {
  if (!known->optimized || !has_optimized_kernel(&known->file, joined_hash(kernel))) return kernel;
  GrowingText name = {0};
  append_format(&name, "%s" OPTIMIZED_SUFFIX, kernel);
  return name.data;
}

static void register_bound_entity(const LoadedImage *loaded, const Entity *entity) {
  if (map_get(&loader.entities, (uintptr_t)entity->host) != entity) return;
  if (!entity->variable)
    register_kernel(loaded->handles[0], entity->host,
                    name_to_launch((const KnownFile *)entity->module->file, entity->name));
  else if (!map_get(loaded->homes, joined_hash(entity->name)))
    register_variable(loaded->handles[0], entity->host, entity->variable);
}

void register_bound_entities(JoinedImage *image, void **handle, const Map *homes) {
  LoadedImage *loaded = image->loaded;
  lock_loader();
  loaded->handles = carried_allocate(2, sizeof(void **));
  loaded->handles[0] = handle;
  loaded->homes = homes;
  EACH_FILE_OF(file, image)
    for (const Entity *entity = ((KnownFile *)file)->entities; entity; entity = entity->next)
      register_bound_entity(loaded, entity);
  for (size_t i = 0; i < image->module_count; i++) register_aliases(image, handle, image->modules[i]);
  unlock_loader();
}

// As in the runtime, the first registration of an address stands.
static void add_entity(KnownFile *known, void *host, const char *name, bool is_kernel) {
  const JoinedVariable *variable = is_kernel ? NULL : map_get(&calling_variables, joined_hash(name));
  if (!is_kernel && !variable) return;
  Entity *entity = CREATE(Entity);
  *entity = (Entity){
      .host = host, .name = name, .module = calling_module, .variable = variable, .next = known->entities};
  STORE(known->entities, entity);
  if (!map_get(&loader.entities, (uintptr_t)host)) map_put(&loader.entities, (uintptr_t)host, entity);
  const LoadedImage *loaded = known->image ? known->image->loaded : NULL;
  if (loaded && loaded->homes) register_bound_entity(loaded, entity);
}

static void collect_entity(ForwardedCall *call) {
  KnownFile *known = (KnownFile *)calling_module->file;
  CallKind kind = call->forwarded->kind;
  if (!known->has_entities[calling_module - known->file.modules])
    add_entity(known, *argument_of(call, 1), *argument_of(call, 3), kind == CALL_REGISTERS_KERNEL);
  call->target = registrars[kind - CALL_REGISTERS_KERNEL];
  if (*argument_of(call, 0) == &no_image)
    answer_call(call, 0);
  else if (kind == CALL_REGISTERS_KERNEL)
    *argument_of(call, 2) = *argument_of(call, 3) = (void *)name_to_launch(known, *argument_of(call, 3));
}

bool has_new_callback(const KnownFile *known, size_t module) {
  return known->member->callbacks[module] && known->handles[module] && !known->has_registered[module];
}

static void run_callback(KnownFile *known, size_t module) {
  Member *member = known->file.has_details ? (Member *)known->member : NULL;
  calling_module = &known->file.modules[module];
  EACH_VARIABLE(variable, calling_module) map_put(&calling_variables, joined_hash(variable->name), variable);
  if (member) member->collect = collect_entity;
  known->member->callbacks[module](known->handles[module]);
  if (member) member->collect = NULL;
  map_clear(&calling_variables);
  known->has_registered[module] = known->has_entities[module] = true;
}

// Of a module that several files hold, the image has one, and each file registers its own stubs and shadows.
static void register_modules(JoinedImage *image, const Map *callers, void **handle) {
  EACH_FILE_OF(file, image) {
    KnownFile *known = (KnownFile *)file;
    for (size_t i = 0; i < known->member->callers; i++) {
      if (callers && !map_get(callers, file->modules[i].code_hash)) continue;
      known->handles[i] = handle;
      if (has_new_callback(known, i)) run_callback(known, i);
    }
  }
}

static void **register_part(JoinedImage *image, const Wrapper *wrapper, JoinedModule *const *modules,
                            size_t caller_count) {
  LoadedImage *loaded = image->loaded;
  void **handle = __cudaRegisterFatBinary(wrapper);
  Map callers = {0};
  for (size_t i = 0; i < caller_count; i++) map_put(&callers, modules[i]->code_hash, modules[i]);
  register_modules(image, &callers, handle);
  map_clear(&callers);
  for (size_t i = 0; i < caller_count; i++) {
    if (loaded->stored) map_put(&loaded->parts, (uintptr_t)modules[i], handle);
    register_aliases(image, handle, modules[i]);
  }
  if (!loaded->stored || loaded->stored->is_plain) register_pointer_lists(image, handle);
  __cudaRegisterFatBinaryEnd(handle);
  return handle;
}

// Where a wrapper's image has no code for the GPU, the driver links the modules on its list.
static Wrapper wrapper_with_list(const void *fatbin, JoinedModule *const *modules, size_t count) {
  Wrapper wrapper = {WRAPPER_MAGIC_NUMBER, IMAGE_WRAPPER, fatbin,
                     carried_allocate(count + 1, sizeof(void *))};
  for (size_t i = 0; i < count; i++) wrapper.modules[i] = modules[i]->fatbin;
  return wrapper;
}

static void register_stored_image(JoinedImage *image, const StoredImage *stored) {
  LoadedImage *loaded = image->loaded;
  Map by_hash = {0};
  for (size_t i = 0; i < image->module_count; i++)
    map_put(&by_hash, image->modules[i]->code_hash, image->modules[i]);
  loaded->handles = carried_allocate(stored->part_count + 1, sizeof(void **));
  for (const StoredPart *part = stored->parts; part < stored->parts + stored->part_count; part++) {
    JoinedModule **modules = carried_allocate(part->count, sizeof(JoinedModule *));
    for (unsigned i = 0; i < part->count; i++) modules[i] = map_get(&by_hash, part->modules[i]);
    Wrapper *wrapper = CREATE(Wrapper);
    *wrapper = stored->is_plain
                   ? wrapper_with_list(part->wrapper->fatbin, image->modules, image->module_count)
                   : wrapper_with_list(part->wrapper->fatbin, modules, part->count);
    loaded->handles[part - stored->parts] = register_part(image, wrapper, modules, part->callers);
    carried_free(modules);
  }
  map_clear(&by_hash);
}

static void register_for_driver(JoinedImage *image) {
  MemberBase *first = ((KnownFile *)image->files.items[0])->member;
  LoadedImage *loaded = image->loaded;
  const void *cached =
      image->has_early_file ? NULL : read_link_cache(key_of_modules(image->modules, image->module_count));
  loaded->awaits_link = !cached;
  first->wrapper =
      wrapper_with_list(cached ? cached : first->empty_image, image->modules, image->module_count);
  loaded->handles = carried_allocate(2, sizeof(void **));
  loaded->handles[0] = register_part(image, &first->wrapper, image->modules, image->module_count);
}

static JoinedModule *module_of_optimized(JoinedFile *file) {
  GrowingText id = {0};
  append_format(&id, "optimized %" PRIx64, file->optimized->digest[0]);
  JoinedModule *module = CREATE(JoinedModule);
  *module = (JoinedModule){.file = file,
                           .id = id.data,
                           .source = "the optimized kernels",
                           .origin = "",
                           .code_hash = file->optimized->digest[0],
                           .digest = {file->optimized->digest[0], file->optimized->digest[1]},
                           .flags = MODULE_IS_COPY,
                           .original = module,
                           .fatbin = fatbin_of_optimized(file->optimized)};
  return module;
}

// A stored image has those that its link could use, which may not be all that are here now.
static void add_optimized_kernels(JoinedImage *image, const StoredImage *stored) {
  bool is_possible = !stored || stored->is_plain == (key_of_optimized(&loader.set, image) | 1);
  EACH_FILE_OF(file, image) {
    KnownFile *known = (KnownFile *)file;
    file->uses_optimized = is_possible && can_use_optimized(&loader.set, file);
    known->optimized = file->uses_optimized ? module_of_optimized(file) : NULL;
    if (known->optimized) append_to_image(image, known->optimized);
  }
}

// The key counts a module twice if an unrelated file has brought the same one earlier. The files' own stored
// image, whose key counts it once, is still the right one.
static const StoredImage *stored_image_for(const JoinedImage *image) {
  const StoredImage *stored = map_get(&loader.stored_images, image->key);
  if (stored) return stored;
  uint64_t key = image->key;
  EACH_FILE_OF(file, image) {
    EACH_MODULE(module, file)
      if (module->original->file->image != image && module->original->bytes_hash == module->bytes_hash)
        key -= module->bytes_hash;
  }
  return map_get(&loader.stored_images, key);
}

void register_image(JoinedImage *image) {
  LoadedImage *loaded = CREATE(LoadedImage);
  STORE(image->loaded, loaded);
  if (!image->is_bound) loaded->stored = stored_image_for(image);
  add_optimized_kernels(image, loaded->stored);
  if (image->is_bound) {
    register_modules(image, NULL, &no_image);
    STORE(loader.has_bound_image, 1);
  } else if (loaded->stored) {
    register_stored_image(image, loaded->stored);
  } else {
    register_for_driver(image);
  }
  EACH_FILE_OF(file, image) STORE(((KnownFile *)file)->image, image);
}

void unregister_image(JoinedImage *image) {
  LoadedImage *loaded = image->loaded;
  for (void ***handle = loaded ? loaded->handles : NULL; handle && *handle; handle++)
    __cudaUnregisterFatBinary(*handle);
  EACH_FILE_OF(file, image) {
    KnownFile *known = (KnownFile *)file;
    known->image = NULL;
    memset(known->handles, 0, file->module_count * sizeof(void **));
    memset(known->has_registered, 0, file->module_count * sizeof(bool));
  }
}

void register_latecomers(KnownFile *known, bool may_replace) {
  for (size_t i = 0; known->file.image && i < known->member->callers; i++) {
    if (!has_new_callback(known, i)) continue;
    if (may_replace) {
      dissolve_image(&loader.set, known->file.image);
      return;
    }
    run_callback(known, i);
    if (known->handles[i] != &no_image) __cudaRegisterFatBinaryEnd(known->handles[i]);
  }
}
