#include "runtime/joined/binding.h"

#include "runtime/joined/between_loads.h"
#include "runtime/joined/cuda_calls.h"
#include "runtime/joined/driver_link.h"
#include "runtime/joined/linked_cubin.h"
#include "runtime/loaded_files.h"
#include <stdio.h>
#include <string.h>

// A binding in the making.
typedef struct {
  JoinedImage *image;
  Binding *binding;
  JoinedModule **modules;
  size_t module_count;
  Map addresses;         // the hashed name of a variable with a home -> its address there
  Map named_homes;       // the same -> Alias, since the linker makes one variable of all that have a name
  const Binding *oldest; // of the same image, which is the home of its managed variables
  void **handle;
} Binder;

static Map constants; // variable_key() -> Constant

Constant *constant_for(const JoinedVariable *variable) {
  uint64_t key = variable_key(variable);
  if (!map_get(&constants, key)) {
    lock_loader();
    if (!map_get(&constants, key)) map_put(&constants, key, CREATE(Constant));
    unlock_loader();
  }
  return map_get(&constants, key);
}

void *address_of(const Alias *alias) {
  if (alias->variable->flags & VARIABLE_IS_MANAGED) {
    RUNTIME(__cudaInitModule, void **)(alias->handle);
    return alias->shadow;
  }
  void *address = NULL;
  int earlier_error = RUNTIME(cudaPeekAtLastError, void)();
  if (!RUNTIME(cudaGetSymbolAddress, void **, const void *)(&address,
                                                            alias->handle ? &alias->shadow : alias->shadow))
    return address;
  if (!earlier_error) RUNTIME(cudaGetLastError, void)();
  return NULL;
}

// Messages

static void print_files(const JoinedImage *image) {
  const char *separator = "";
  EACH_FILE(file, &loader.set) {
    bool takes_part = ((KnownFile *)file)->image == image;
    for (size_t i = 0; i < image->module_count; i++) takes_part |= image->modules[i]->file == file;
    if (!takes_part) continue;
    fprintf(stderr, "%s%s", separator, file->name);
    separator = " and ";
  }
}

// Returns false.
static bool explain_failure(const JoinedImage *image, const char *cause, const char *subject,
                            const char *cure) {
  flockfile(stderr);
  fputs("cudasep: the device code of ", stderr);
  print_files(image);
  fprintf(stderr, " cannot be joined, so the kernels that need all of it cannot run: %s", cause);
  for (const char *at = subject; *at; at++) fputc(*at == '\n' ? ' ' : *at, stderr);
  fprintf(stderr, "; %s\n", cure);
  funlockfile(stderr);
  return false;
}

void explain_failed_link(const JoinedImage *image, const char *log) {
  const char *cure = "`cudasep check --gpu native` on these files names the cure";
  if (strstr(log, "regcount"))
    cure = "compile the function with -maxrregcount no higher than the kernel's limit, or loosen its "
           "__launch_bounds__";
  else if (strstr(log, "constant data"))
    cure = "make some of the __constant__ variables __device__ ones";
  else if (strstr(log, "newer than") || strstr(log, "version"))
    cure = "update the driver, or link the last of these files through cudasep with --cudasep-store-image "
           "and load them together";
  explain_failure(image, "the driver's linker says: ", log, cure);
}

#define LOAD_TOGETHER "open these files before the CUDA driver starts, or make them a group"

// Homes

typedef struct {
  const JoinedVariable *variable;
  void *shadow;
} OfferSearch;

// auditwheel turns libcore.so.1 into libcore-0a1b2c3d.so.1.
static bool is_name_of(const char *soname, const char *origin) {
  enum { HASH_LENGTH = 9 };
  size_t stem = strcspn(origin, ".");
  bool has_hash =
      strlen(soname) == strlen(origin) + HASH_LENGTH && !strncmp(soname, origin, stem) && soname[stem] == '-';
  return !strcmp(soname, origin) || (has_hash && !strcmp(soname + stem + HASH_LENGTH, origin + stem));
}

static int find_offer(LoadedFile *file, size_t size, void *context) {
  (void)size;
  OfferSearch *search = context;
  size_t position = 0;
  unsigned kind;
  for (const OfferedVariables *offer; (offer = next_mark(file, &position, &kind));) {
    if (kind != MARK_OF_VARIABLES || offer->runtime != cudasep_member.base.runtime) continue;
    bool is_origin = is_name_of(soname_of(file), search->variable->module->origin);
    for (size_t i = 0; is_origin && i < offer->count; i++)
      if (!strcmp(offer->variables[i].name, search->variable->name) &&
          offer->variables[i].size == search->variable->size)
        search->shadow = &offer->shadows[i];
  }
  return search->shadow != NULL;
}

// The variable in the private library that it was imported from. An alias with no handle holds that shadow.
static Alias *offered_home(const JoinedVariable *variable) {
  OfferSearch search = {.variable = variable};
  dl_iterate_phdr(find_offer, &search);
  if (!search.shadow) return NULL;
  Alias *alias = CREATE(Alias);
  *alias = (Alias){.shadow = search.shadow, .variable = variable};
  return alias;
}

// It asks only earlier images, so the recursion ends.
static Alias *earlier_home(const Binder *binder, const JoinedVariable *variable) {
  uint64_t key = variable_key(variable);
  for (JoinedImage *image = LOAD(loader.set.images); image != binder->image; image = LOAD(image->next)) {
    if (!map_get(&image->variables, key)) continue;
    const Binding *binding = image->is_bound ? binding_of(image, binder->binding->context) : NULL;
    const Map *aliases = binding ? &binding->homes : &((LoadedImage *)image->loaded)->aliases;
    Alias *alias = binding && !binding->works ? NULL : map_get(aliases, key);
    if (alias && address_of(alias)) return alias;
  }
  return variable->flags & VARIABLE_IS_MANAGED && binder->oldest ? map_get(&binder->oldest->homes, key)
                                                                 : NULL;
}

static bool is_imported_from_private_library(const JoinedVariable *variable) {
  const JoinedModule *module = variable->module;
  if (!(module->flags & MODULE_IS_COPY) || !*module->origin) return false;
  EACH_FILE(file, &loader.set)
    if (is_name_of(file->soname, module->origin))
      return false; // it imports state itself, so it has an image here
  return true;
}

static bool find_homes(Binder *binder) {
  for (size_t i = 0; i < binder->module_count; i++)
    EACH_VARIABLE(variable, binder->modules[i]) {
      bool is_fixed_constant =
          (variable->flags & (VARIABLE_IS_CONSTANT | VARIABLE_IS_STATE)) == VARIABLE_IS_CONSTANT;
      if (is_fixed_constant || map_get(&binder->binding->homes, variable_key(variable))) continue;
      bool is_imported =
          is_imported_from_private_library(variable) && !(variable->flags & VARIABLE_IS_MANAGED);
      Alias *home = is_imported ? offered_home(variable) : NULL;
      if (is_imported && !home && variable->flags & VARIABLE_IS_STATE)
        return explain_failure(binder->image, "the library that it imports from does not offer the variable ",
                               variable->name,
                               "link both again with cudasep, and with the shared CUDA runtime");
      if (!home || !address_of(home)) home = earlier_home(binder, variable);
      if (!home) continue;
      map_put(&binder->binding->homes, variable_key(variable), home);
      map_put(&binder->named_homes, joined_hash(variable->name), home);
      if (!(variable->flags & VARIABLE_IS_CONSTANT))
        map_put(&binder->addresses, joined_hash(variable->name), address_of(home));
    }
  return true;
}

// Linking

// NULL if pointers into the base hold in `fatbin` too; otherwise what is in the way.
static const char *obstacle_to_extending(const Binder *binder, unsigned char *fatbin) {
  JoinedImage *base = binder->image->base;
  const StoredImage *stored = ((LoadedImage *)base->loaded)->stored;
  if (!(base->flags & MODULE_USES_POINTERS)) return NULL;
  if (stored && !stored->is_plain) return "the earlier image was linked in parts or with -dlto";
  const Binding *earlier = base->is_bound ? binding_of(base, binder->binding->context) : NULL;
  if (earlier && (!earlier->works || earlier->is_alone)) return "the earlier image could not be joined";
  DriverLink again = earlier ? (DriverLink){0} : link_by_driver(base->modules, base->module_count);
  unsigned char *before = earlier ? earlier->fatbin : again.fatbin;
  const char *changed = before ? changed_function(before + CUBIN_OFFSET, fatbin + CUBIN_OFFSET) : again.log;
  if (!changed) carried_free(again.fatbin);
  return changed;
}

static bool link_modules(Binder *binder) {
  JoinedImage *image = binder->image;
  DriverLink link = link_by_driver(image->modules, image->module_count);
  const char *obstacle = link.fatbin && image->base ? obstacle_to_extending(binder, link.fatbin) : NULL;
  binder->modules = image->modules;
  binder->module_count = image->module_count;
  if ((!link.fatbin || obstacle) && image->base && !image->needs_base) {
    lock_loader();
    binder->modules = modules_without_base(&loader.set, image, &binder->module_count);
    unlock_loader();
    binder->binding->is_alone = true;
    carried_free(link.fatbin);
    link = link_by_driver(binder->modules, binder->module_count);
  } else if (obstacle) {
    return explain_failure(image, "pointers to device functions would not hold, because of this: ", obstacle,
                           LOAD_TOGETHER);
  }
  if (!link.fatbin) explain_failed_link(image, link.log);
  binder->binding->fatbin = link.fatbin;
  return link.fatbin;
}

// Registering

static void register_kernels(const Binder *binder) {
  const JoinedImage *image = binder->image;
  EACH_FILE(file, &loader.set) {
    const KnownFile *known = (const KnownFile *)file;
    const JoinedImage *under = image;
    while (under && under != LOAD(known->image))
      under = image->takes_kernels && !binder->binding->is_alone ? under->base : NULL;
    for (Entity *entity = under ? LOAD(known->entities) : NULL; entity; entity = entity->next) {
      if (entity->variable) continue;
      KernelAlias *alias = CREATE(KernelAlias);
      register_kernel(binder->handle, alias, entity->name);
      map_put(&binder->binding->kernels, (uintptr_t)entity, alias);
    }
  }
}

// Returns an alias in the new image for one of the variables that are bound, or NULL.
static Alias *register_variables(const Binder *binder) {
  Binding *binding = binder->binding;
  Map done = {0};
  Alias *probe = NULL;
  for (size_t i = 0; i < binder->module_count; i++)
    EACH_VARIABLE(variable, binder->modules[i]) {
      uint64_t name = joined_hash(variable->name);
      Alias *home = map_get(&binder->named_homes, name);
      if (home) map_put(&binding->homes, variable_key(variable), home);
      void *address = map_get(&binder->addresses, name);
      if (map_get(&done, name)) continue;
      map_put(&done, name, variable);
      if (address) {
        RUNTIME(__cudaRegisterHostVar, void **, const char *, void *, size_t)
        (binder->handle, variable->name, address, variable->size);
        if (!probe && !(variable->flags & VARIABLE_IS_MANAGED))
          probe = register_alias(binder->handle, variable);
      } else if (home) {
        ConstantCopy *copy = CREATE(ConstantCopy);
        *copy = (ConstantCopy){.constant = constant_for(variable),
                               .binding = binding,
                               .home = home,
                               .alias = register_alias(binder->handle, variable),
                               .next_of_binding = binding->constants};
        binding->constants = copy;
      } else {
        map_put(&binding->homes, variable_key(variable), register_alias(binder->handle, variable));
      }
    }
  map_clear(&done);
  return probe;
}

static bool register_binding(Binder *binder) {
  undefine_variables(binder->binding->fatbin + CUBIN_OFFSET, &binder->addresses);
  Wrapper *wrapper = CREATE(Wrapper);
  *wrapper = (Wrapper){WRAPPER_MAGIC_NUMBER, MODULE_WRAPPER, binder->binding->fatbin, NULL};
  binder->handle = __cudaRegisterFatBinary(wrapper);
  const Alias *probe = register_variables(binder);
  register_kernels(binder);
  __cudaRegisterFatBinaryEnd(binder->handle);
  if (!(char)RUNTIME(__cudaInitModule, void **)(binder->handle))
    return explain_failure(binder->image, "the driver does not load their linked code", "", LOAD_TOGETHER);
  void *found = probe ? address_of(probe) : NULL;
  if (found && found != map_get(&binder->addresses, joined_hash(probe->variable->name)))
    return explain_failure(binder->image, "this driver made a second copy of the variable ",
                           probe->variable->name, LOAD_TOGETHER);
  return true;
}

// Constants

static void locate_constants(Binding *binding) {
  for (ConstantCopy *copy = binding->constants; copy; copy = copy->next_of_binding) {
    copy->from = address_of(copy->home);
    copy->to = address_of(copy->alias);
    if (!copy->home->handle) STORE(copy->constant->is_exposed, 1); // its private library uploads directly
  }
}

static Binding *find_binding(const LoadedImage *loaded, uint64_t context) {
  Binding *binding = LOAD(loaded->bindings);
  while (binding && binding->context != context) binding = binding->next;
  return binding;
}

// False if another thread has made a binding of the image meanwhile.
static bool publish_binding(LoadedImage *loaded, Binding *binding) {
  lock_loader();
  bool is_first = loaded->bindings == binding->next;
  for (ConstantCopy *copy = binding->constants; is_first && copy; copy = copy->next_of_binding) {
    copy->next_of_constant = copy->constant->copies;
    if (copy->to) STORE(copy->constant->copies, copy);
  }
  if (is_first) STORE(loaded->bindings, binding);
  unlock_loader();
  return is_first;
}

typedef struct {
  JoinedImage *image;
  uint64_t context;
} BindingJob;

// The leader's lock is not held meanwhile. Of two threads, the slower gives up.
static void make_binding(void *context) {
  const BindingJob *job = context;
  LoadedImage *loaded = job->image->loaded;
  Binding *newest = LOAD(loaded->bindings);
  if (find_binding(loaded, job->context)) return;
  Binding *binding = CREATE(Binding);
  *binding = (Binding){.context = job->context, .next = newest};
  Binder binder = {.image = job->image, .binding = binding};
  for (const Binding *earlier = newest; earlier; earlier = earlier->next)
    if (earlier->works) binder.oldest = earlier;
  binding->works = link_modules(&binder) && find_homes(&binder) && register_binding(&binder);
  if (binding->works) locate_constants(binding);
  map_clear(&binder.addresses);
  map_clear(&binder.named_homes);
  if (!publish_binding(loaded, binding) && binder.handle) __cudaUnregisterFatBinary(binder.handle);
}

// Any other image registers inside dlopen, so CUDA's locks come after the dynamic loader's here too.
Binding *binding_of(JoinedImage *image, uint64_t context) {
  Binding *binding;
  while (!(binding = find_binding(image->loaded, context)))
    run_between_loads(make_binding, &(BindingJob){image, context});
  return binding;
}
