#include "runtime/bound/instances.h"

#include "runtime/bound/binding.h"
#include "runtime/bound/explanations.h"
#include "runtime/bound/homes.h"
#include "runtime/bound/outside_callers.h"
#include "runtime/bound/translations.h"
#include "runtime/joined/cuda_calls.h"
#include "runtime/joined/driver_link.h"
#include <string.h>

// Where a pointer that an image hands out leads.
typedef struct {
  uint64_t pointer;
  const JoinedModule *module;
} KnownPointer;

typedef struct Instance {
  uint64_t context;
  bool works;
  int lacks_heap;
  Map pointers; // function_key() -> KnownPointer
  struct Instance *next;
} Instance;

// An instance in the making.
typedef struct {
  JoinedImage *image;
  Binding *binding;
  Instance *instance;
  const Needs *needs;
  void *stream; // of its own, so that no kernel and no capture is in the way
  int error;
  uint64_t *slots;
  uint64_t (*versions)[VERSION_COUNT]; // the pointers to each function
  PointerList sources;                 // of PointerSource
} Filling;

static Instance *instance_in(JoinedImage *image, uint64_t context);

static Instance *find_instance(const LoadedImage *loaded, uint64_t context) {
  Instance *instance = LOAD(loaded->instances);
  while (instance && instance->context != context) instance = instance->next;
  return instance;
}

// Memory

static char *locate(Filling *filling, const Alias *alias) {
  JoinedImage *home = alias->image;
  bool is_ready = !home || home == filling->image || !home->is_bound ||
                  instance_in(home, filling->instance->context)->works;
  char *address = is_ready ? address_of(alias) : NULL;
  filling->error |= !address;
  return address;
}

static char *locate_in(Filling *filling, JoinedImage *image, const char *name, size_t size,
                       bool is_constant) {
  return locate(filling,
                alias_in(image, &(JoinedVariable){is_constant ? VARIABLE_IS_CONSTANT : 0, size, name, NULL}));
}

static char *locate_variable(Filling *filling, const Need *need) {
  const Alias *home = map_get(&filling->binding->homes, joined_hash(name_of_need(need)));
  return home ? locate(filling, home)
              : locate_in(filling, filling->image, name_of_need(need), need->size, need->is_constant);
}

static void copy_now(Filling *filling, void *to, const void *from, size_t size) {
  if (!filling->error) filling->error = copy_and_wait(to, from, size, filling->stream);
}

static void write_table(Filling *filling, const char *name, bool is_constant, const void *contents,
                        size_t size) {
  if (size) copy_now(filling, locate_in(filling, filling->image, name, size, is_constant), contents, size);
}

// Pointers to functions

static uint64_t function_key(const JoinedImage *image, const Need *function) {
  return joined_hash(name_of_need(function)) +
         (function->is_local ? (uintptr_t)image->modules[function->offset] : 0);
}

static void add_source(Filling *filling, uint64_t pointer, size_t function) {
  PointerSource *source = CREATE(PointerSource);
  *source = (PointerSource){pointer, filling->versions[function]};
  append_pointer(&filling->sources, source);
}

// The needs of one list follow each other, so each list is read once.
static void read_pointer_lists(Filling *filling) {
  const Need *first = NULL;
  char *list = NULL;
  EACH_NEED(need, filling->needs) {
    if (need->kind < NEED_EARLIER_POINTER) continue;
    if (!first || strcmp(name_of_need(first), name_of_need(need)) != 0) {
      JoinedImage *holder =
          need->kind == NEED_EARLIER_POINTER ? (JoinedImage *)first_base_of(filling->image) : filling->image;
      carried_free(list);
      list = carried_allocate(need->size, 1);
      copy_now(filling, list, locate_in(filling, holder, name_of_need(need), need->size, false), need->size);
      first = need;
    }
    uint64_t pointer;
    memcpy(&pointer, list + need->offset, sizeof pointer);
    if (need->kind != NEED_EARLIER_POINTER)
      filling->versions[need->number][need->kind - NEED_NEAR_POINTER] = pointer;
    if (need->kind != NEED_NEAR_POINTER) add_source(filling, pointer, need->number);
  }
  carried_free(list);
}

static void exchange_known_pointers(Filling *filling, const Need *function) {
  JoinedImage *image = filling->image;
  uint64_t key = function_key(image, function);
  for (JoinedImage *base = image->base; base && base->is_bound && filling->needs->translation_bits;
       base = base->base) {
    const KnownPointer *theirs = map_get(&instance_in(base, filling->instance->context)->pointers, key);
    if (theirs && image_holds(image, theirs->module)) add_source(filling, theirs->pointer, function->number);
  }
  KnownPointer *own = CREATE(KnownPointer);
  *own = (KnownPointer){filling->versions[function->number][filling->needs->has_portable_versions],
                        image->modules[function->offset]};
  map_put(&filling->instance->pointers, key, own);
}

// Portable functions

static void launch_idle_kernel(const void *kernel, void *stream) {
  typedef struct {
    unsigned x, y, z;
  } Dimensions;
  const Dimensions one = {1, 1, 1};
  RUNTIME(cudaLaunchKernel, const void *, Dimensions, Dimensions, void **, size_t, void *)
  (kernel, one, one, (void *[]){&(uint64_t){0}}, 0, stream);
}

// An earlier kernel was linked with no thought of these functions. It can still use the context's whole
// stack.
static void make_room_on_stack(Filling *filling) {
  enum { STACK_LIMIT = 0 };
  size_t limit = 0,
         needed = filling->needs->callers_stack + attributes_of_kernel(&filling->binding->stack_probe).stack;
  RUNTIME(cudaDeviceGetLimit, size_t *, int)(&limit, STACK_LIMIT);
  if (needed > limit) filling->error |= RUNTIME(cudaDeviceSetLimit, int, size_t)(STACK_LIMIT, needed);
}

// Instances

// A green context has the variables of its primary context, which kernels may have changed by now.
static bool is_filled_already(Filling *filling) {
  uint64_t factor = 0;
  copy_now(filling, &factor,
           locate_in(filling, filling->image, ADDRESSES_NAME, 8 * (size_t)filling->needs->slot_count, false),
           sizeof factor);
  return factor % 2;
}

// A managed variable is one for all contexts, so only the first of them gives it its value.
static void patch_variable(Filling *filling, const Need *patch) {
  const Alias *alias =
      map_get(&((LoadedImage *)filling->image->loaded)->aliases, joined_hash(name_of_need(patch)));
  if (alias && alias->variable.flags & VARIABLE_IS_MANAGED && filling->instance->next) return;
  uint64_t address = filling->slots[patch->number] + (uint64_t)patch->addend;
  char *variable = locate_variable(filling, patch);
  if (variable) copy_now(filling, variable + patch->offset, &address, sizeof address);
}

static void fill_tables(Filling *filling) {
  const Needs *needs = filling->needs;
  read_pointer_lists(filling);
  EACH_NEED(need, needs)
    if (need->kind == NEED_FUNCTION) exchange_known_pointers(filling, need);
  if (is_filled_already(filling)) return;
  EACH_NEED(need, needs) {
    if (need->kind == NEED_SLOT) filling->slots[need->number] = (uintptr_t)locate_variable(filling, need);
    if (need->kind == NEED_PATCH) patch_variable(filling, need);
  }
  TranslationTable table = lay_out_translations(&filling->sources, needs->translation_bits);
  filling->slots[0] = table.factor;
  write_table(filling, TRANSLATIONS_NAME, false, table.entries, table.size);
  write_table(filling, BANK_ADDRESSES_NAME, true, filling->slots, 8 * (size_t)needs->bank_slot_count);
  write_table(filling, ADDRESSES_NAME, false, filling->slots, 8 * (size_t)needs->slot_count);
  carried_free(table.entries);
}

static bool fill_instance(Filling *filling) {
  const Needs *needs = filling->needs;
  EACH_NEED(need, needs)
    if (need->kind == NEED_PIN &&
        locate_variable(filling, need) != map_get(&filling->binding->pins, joined_hash(name_of_need(need))))
      return explain_failure(
          filling->image,
          "code without PTX can serve only the first context that uses it, for it names the variable ",
          name_of_need(need), "compile it with PTX (-gencode arch=compute_NN,code=compute_NN)");
  if (!needs->slot_count) return true;
  filling->slots = carried_allocate(needs->slot_count, sizeof *filling->slots);
  filling->versions = carried_allocate(needs->function_count, sizeof *filling->versions);
  filling->stream = create_private_stream();
  fill_tables(filling);
  if (needs->has_portable_versions) make_room_on_stack(filling);
  if (needs->needs_output) launch_idle_kernel(&filling->binding->output_starter, filling->stream);
  filling->instance->lacks_heap = (int)needs->needs_heap;
  RUNTIME(cudaStreamDestroy, void *)(filling->stream);
  EACH_POINTER(void, source, filling->sources) carried_free(source);
  carried_free((void *)filling->sources.items);
  carried_free(filling->slots);
  carried_free(filling->versions);
  return !filling->error ||
         explain_failure(filling->image, "the driver does not load their linked code in this context", "",
                         OPEN_THEM_EARLIER);
}

// It asks only for the instances of earlier images, so the recursion ends.
static Instance *instance_in(JoinedImage *image, uint64_t context) {
  LoadedImage *loaded = image->loaded;
  Instance *instance = find_instance(loaded, context);
  if (instance) return instance;
  instance = CREATE(Instance);
  *instance = (Instance){.context = context, .next = loaded->instances};
  Filling filling = {.image = image, .binding = binding_of(image), .instance = instance};
  EACH_POINTER(const Needs, needs, filling.binding->needs)
    if (needs->architecture == current_architecture()) filling.needs = needs;
  if (filling.binding->works && !filling.needs)
    explain_failure(image, "it does not link for this GPU", "",
                    "`cudasep check --gpu native` on these files names the cure");
  instance->works = filling.needs && fill_instance(&filling);
  STORE(loaded->instances, instance);
  return instance;
}

static void make_instance(void *image) { instance_in(image, current_context()); }

// After this the program can no longer set the heap's size, so it waits for a launch.
static void start_heap(void *image) {
  void *stream = create_private_stream();
  launch_idle_kernel(&binding_of(image)->heap_starter, stream);
  RUNTIME(cudaStreamDestroy, void *)(stream);
  STORE(instance_in(image, current_context())->lacks_heap, 0);
}

bool prepare_image(JoinedImage *image, bool for_launch) {
  uint64_t context = current_context();
  if (!context) return false;
  const Instance *instance = find_instance(image->loaded, context);
  if (!instance) {
    with_bindings_locked(make_instance, image);
    instance = find_instance(image->loaded, context);
  }
  if (for_launch && LOAD(instance->lacks_heap)) with_bindings_locked(start_heap, image);
  return instance->works;
}

// Eager images

static unsigned eager_image_count;

void make_eager(JoinedImage *image) {
  if (!__atomic_exchange_n(&((LoadedImage *)image->loaded)->is_eager, 1, __ATOMIC_SEQ_CST))
    __atomic_fetch_add(&eager_image_count, 1, __ATOMIC_SEQ_CST);
}

void prepare_eager_images(void) {
  static Map prepared; // a context -> the number of eager images that it has been given
  uintptr_t count = LOAD(eager_image_count);
  uint64_t context = count ? current_context() : 0;
  if (!context || (uintptr_t)map_get(&prepared, context) == count) return;
  EACH_IMAGE(image, &loader.set) {
    const LoadedImage *loaded = LOAD(image->loaded);
    if (loaded && LOAD(loaded->is_eager)) prepare_image(image, false);
  }
  lock_loader();
  map_put(&prepared, context, (void *)count); // NOLINT(performance-no-int-to-ptr)
  unlock_loader();
}

void prepare_opened_images(void) {
  if (!LOAD(loader.has_bound_image) || !(loads_modules_eagerly() || has_outside_caller())) return;
  lock_loader();
  EACH_IMAGE(image, &loader.set)
    if (image->is_bound) make_eager(image);
  unlock_loader();
  if (!context_if_any()) return;
  note_use();
  prepare_eager_images();
}
