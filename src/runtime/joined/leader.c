#include "runtime/joined/leader.h"

#include "runtime/joined/cuda_calls.h"
#include "runtime/joined/driver_link.h"
#include "runtime/joined/forwarders.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef CUDASEP_STUB
Loader loader;
#endif

static pthread_mutex_t loader_lock = PTHREAD_MUTEX_INITIALIZER;
static void *registrars[3];          // the runtime's functions, in the order of the last three kinds of call
static JoinedModule *calling_module; // whose callback is running
static void *no_image;               // its address is the handle with which a bound file's callbacks run

static void settle_files(void);
static void note_use(void);
static Leader own_leader = {settle_files, note_use, NULL};
static void (*own_route)(Member *member, ForwardedCall *call);

void lock_loader(void) { pthread_mutex_lock(&loader_lock); }
void unlock_loader(void) { pthread_mutex_unlock(&loader_lock); }

const Leader *become_leader(void (*route)(Member *, ForwardedCall *),
                            char (*initialize_managed)(char (*)(void **))) {
  own_route = route;
  own_leader.initialize_managed = initialize_managed;
  runtime_function(&registrars[0], "__cudaRegisterFunction");
  runtime_function(&registrars[1], "__cudaRegisterVar");
  runtime_function(&registrars[2], "__cudaRegisterManagedVar");
  pthread_atfork(lock_loader, unlock_loader, unlock_loader);
  return &own_leader;
}

// The lock makes the first use wait for an image that is being replaced.
static void note_use(void) {
  if (LOAD(loader.is_used)) return;
  lock_loader();
  STORE(loader.is_used, 1);
  unlock_loader();
}

// Finding members

bool belongs_with_this_file(const MemberBase *member) {
  const char *ours = (const char *)cudasep_member.base.record, *theirs = (const char *)member->record;
  return member->runtime == cudasep_member.base.runtime &&
         !strcmp(ours + sizeof JOINED_HEADING, theirs + sizeof JOINED_HEADING); // the group
}

static bool has_mark(const LoadedFile *file, const MemberBase *member) {
  size_t position = 0;
  unsigned kind;
  for (const void *marked; (marked = next_mark(file, &position, &kind));)
    if (marked == member) return true;
  return false;
}

MemberBase *earlier_member_in(const LoadedFile *file) {
  size_t position = 0;
  for (Elf64_Nhdr *note; (note = next_note(file, &position));) {
    char *contents = (char *)note + NOTE_SIZE - sizeof(int64_t);
    int64_t distance;
    memcpy(&distance, contents, sizeof distance);
    MemberBase *member = (MemberBase *)(contents + distance);
    if (note->n_type == MEMBER_NOTE && !has_mark(file, member) &&
        lies_in_file(file, member, sizeof *member, PF_W) && belongs_with_this_file(member))
      return member;
  }
  return NULL;
}

static KnownFile *adopt_member(const LoadedFile *file, MemberBase *member) {
  KnownFile *known = CREATE(KnownFile);
  read_joined_record(&(RecordCursor){member->record, member->record_end}, &known->file);
  known->file.name = name_of_file(file);
  known->file.soname = soname_of(file);
  known->file.needed = libraries_needed_by(file);
  known->member = member;
  for (size_t i = 0; i < known->file.module_count; i++)
    known->file.modules[i].fatbin = member->modules[i]->fatbin;
  known->handles = carried_allocate(known->file.module_count, sizeof(void **));
  known->has_registered = carried_allocate(known->file.module_count, sizeof(bool));
  known->has_entities = carried_allocate(known->file.module_count, sizeof(bool));
  member->leader = &own_leader;
  add_joined_file(&loader.set, &known->file);
  return known;
}

// The loader adds files at the end of its list. So unless one was closed, those that were seen come first.
typedef struct {
  unsigned long long closings;
  size_t seen, position;
  void (*visit)(const LoadedFile *file);
} Census;

static int visit_if_new(LoadedFile *file, size_t size, void *context) {
  (void)size;
  Census *census = context;
  if (census->closings != file->dlpi_subs) census->seen = 0;
  census->closings = file->dlpi_subs;
  size_t position = census->position++;
  if (position < census->seen) return 0;
  if (position == census->seen && is_relocated(file)) census->seen++;
  census->visit(file);
  return 0;
}

static void note_file(const LoadedFile *file) {
  const MemberBase *earlier = earlier_member_in(file);
  loader.has_other_leader |= earlier && earlier->leader && earlier->leader != &own_leader;
  size_t position = 0;
  unsigned kind;
  for (StoredImage *stored; (stored = next_mark(file, &position, &kind));) {
    if (kind == MARK_OF_STORED_IMAGE && !map_get(&loader.stored_images, stored->key))
      map_put(&loader.stored_images, stored->key, stored);
    if (kind > LAST_KNOWN_MARK)
      fprintf(stderr,
              "cudasep: a newer cudasep linked %s, so older files cannot join it; link them with that one\n",
              name_of_file(file));
  }
}

static void adopt_marked_members(const LoadedFile *file, bool private_ones) {
  size_t position = 0;
  unsigned kind;
  for (Member *member; (member = next_mark(file, &position, &kind));) {
    if (kind != MARK_OF_MEMBER || member->base.leader || !belongs_with_this_file(&member->base) ||
        member->is_private != private_ones)
      continue;
    member->known = adopt_member(file, &member->base);
    member->route = own_route;
  }
}

static void adopt_joined_members(const LoadedFile *file) {
  if (loader.has_other_leader) return;
  adopt_marked_members(file, false);
  MemberBase *earlier = earlier_member_in(file);
  if (!earlier || earlier->leader) return;
  adopt_member(file, earlier);
  loader.has_earlier_member = true;
}

static void adopt_private_members(const LoadedFile *file) { adopt_marked_members(file, true); }

// Private files come last, so that the copies in them are known for copies.
static void adopt_new_files(void) {
  static Census passes[] = {
      {.visit = note_file}, {.visit = adopt_joined_members}, {.visit = adopt_private_members}};
  for (Census *census = passes; census < passes + sizeof passes / sizeof *passes; census++) {
    census->position = 0;
    dl_iterate_phdr(visit_if_new, census);
  }
}

// Registration

Alias *register_alias(void **handle, const JoinedVariable *variable) {
  Alias *alias = CREATE(Alias);
  *alias = (Alias){.handle = handle, .variable = variable};
  VariableRegistrar *registrar =
      (VariableRegistrar *)registrars[variable->flags & VARIABLE_IS_MANAGED ? 2 : 1];
  registrar(handle, &alias->shadow, variable->name, variable->name, 0, variable->size,
            (variable->flags & VARIABLE_IS_CONSTANT) != 0, 0);
  return alias;
}

void register_kernel(void **handle, void *stub, const char *name) {
  ((KernelRegistrar *)registrars[0])(handle, stub, name, name, -1, NULL, NULL, NULL, NULL, NULL);
}

static const JoinedVariable *variable_named(const JoinedModule *module, const char *name) {
  EACH_VARIABLE(variable, module)
    if (!strcmp(variable->name, name)) return variable;
  return NULL;
}

// As in the runtime, the first registration of an address stands.
static void add_entity(KnownFile *known, void *host, const char *name, bool is_kernel) {
  const JoinedVariable *variable = is_kernel ? NULL : variable_named(calling_module, name);
  if (!is_kernel && !variable) return;
  Entity *entity = CREATE(Entity);
  *entity = (Entity){
      .host = host, .name = name, .module = calling_module, .variable = variable, .next = known->entities};
  STORE(known->entities, entity);
  if (!map_get(&loader.entities, (uintptr_t)host)) map_put(&loader.entities, (uintptr_t)host, entity);
}

static void collect_entity(ForwardedCall *call) {
  KnownFile *known = (KnownFile *)calling_module->file;
  CallKind kind = call->forwarded->kind;
  if (!known->has_entities[calling_module - known->file.modules])
    add_entity(known, *argument_of(call, 1), *argument_of(call, 3), kind == CALL_REGISTERS_KERNEL);
  call->target = registrars[kind - CALL_REGISTERS_KERNEL];
  if (*argument_of(call, 0) == &no_image) answer_call(call, 0);
}

static bool has_new_callback(const KnownFile *known, size_t module) {
  return known->member->callbacks[module] && known->handles[module] && !known->has_registered[module];
}

static void run_callback(KnownFile *known, size_t module) {
  Member *member = known->file.has_details ? (Member *)known->member : NULL;
  calling_module = &known->file.modules[module];
  if (member) member->collect = collect_entity;
  known->member->callbacks[module](known->handles[module]);
  if (member) member->collect = NULL;
  known->has_registered[module] = known->has_entities[module] = true;
}

// Of a module that several files hold, the image has one, and each file registers its own stubs and shadows.
static void register_modules(JoinedImage *image, const Map *callers, void **handle) {
  EACH_FILE(file, &loader.set) {
    KnownFile *known = (KnownFile *)file;
    for (size_t i = 0; file->image == image && i < known->member->callers; i++) {
      if (callers && !map_get(callers, file->modules[i].code_hash)) continue;
      known->handles[i] = handle;
      if (has_new_callback(known, i)) run_callback(known, i);
    }
  }
}

static void **register_part(JoinedImage *image, const Wrapper *wrapper, JoinedModule *const *modules,
                            size_t count, size_t caller_count) {
  LoadedImage *loaded = image->loaded;
  for (size_t i = 0; i < count; i++) wrapper->modules[i] = modules[i]->fatbin;
  void **handle = __cudaRegisterFatBinary(wrapper);
  Map callers = {0};
  for (size_t i = 0; i < caller_count; i++) map_put(&callers, modules[i]->code_hash, modules[i]);
  register_modules(image, &callers, handle);
  map_clear(&callers);
  for (size_t i = 0; i < caller_count; i++)
    EACH_VARIABLE(variable, modules[i])
      if (!map_get(&loaded->aliases, variable_key(variable)))
        map_put(&loaded->aliases, variable_key(variable), register_alias(handle, variable));
  __cudaRegisterFatBinaryEnd(handle);
  return handle;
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
    loaded->handles[part - stored->parts] =
        register_part(image, part->wrapper, modules, part->count, part->callers);
    // An image that extends this one must have the modules in the same order.
    if (part->count == image->module_count)
      memcpy(image->modules, modules, part->count * sizeof(JoinedModule *));
    carried_free(modules);
  }
  map_clear(&by_hash);
}

// Where a wrapper's image has no code for the GPU, the driver links the modules on its list.
static void register_for_driver(JoinedImage *image, MemberBase *first) {
  LoadedImage *loaded = image->loaded;
  const void *cached = image->has_early_file ? NULL : cached_fatbin(image->modules, image->module_count);
  loaded->awaits_link = !cached;
  first->wrapper = (Wrapper){WRAPPER_MAGIC_NUMBER, IMAGE_WRAPPER, cached ? cached : first->empty_image,
                             carried_allocate(image->module_count + 1, sizeof(void *))};
  loaded->handles = carried_allocate(2, sizeof(void **));
  loaded->handles[0] =
      register_part(image, &first->wrapper, image->modules, image->module_count, image->module_count);
}

static bool is_under(const JoinedImage *image, const JoinedImage *extension) {
  while (extension && extension != image) extension = extension->base;
  return extension;
}

static void register_image(JoinedImage *image) {
  LoadedImage *loaded = CREATE(LoadedImage);
  STORE(image->loaded, loaded);
  MemberBase *first = NULL;
  EACH_FILE(file, &loader.set)
    if (file->image == image && !first) first = ((KnownFile *)file)->member;
  if (!image->is_bound) loaded->stored = map_get(&loader.stored_images, image->key);
  if (image->is_bound) {
    register_modules(image, NULL, &no_image);
    STORE(loader.has_bound_image, 1);
  } else if (loaded->stored) {
    register_stored_image(image, loaded->stored);
  } else if (first) {
    register_for_driver(image, first);
  }
  EACH_FILE(file, &loader.set) {
    KnownFile *known = (KnownFile *)file;
    if (file->image == image) STORE(known->image, image);
    if (file->image == image || (image->takes_kernels && file->image && is_under(file->image, image)))
      STORE(known->latest, image);
  }
}

// Returns the next image, and takes this one off the list.
static JoinedImage *unregister_image(JoinedImage *image) {
  LoadedImage *loaded = image->loaded;
  for (void ***handle = loaded ? loaded->handles : NULL; handle && *handle; handle++)
    __cudaUnregisterFatBinary(*handle);
  EACH_FILE(file, &loader.set) {
    KnownFile *known = (KnownFile *)file;
    if (known->image == image) {
      known->image = NULL;
      memset(known->handles, 0, file->module_count * sizeof(void **));
      memset(known->has_registered, 0, file->module_count * sizeof(bool));
    }
    if (known->latest == image || !known->image) known->latest = known->image;
  }
  return image->next;
}

// A module whose constructor could not be run early calls in after its image has registered.
static void register_latecomers(KnownFile *known, bool may_replace) {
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

// Settling

static char *sentence_for(const JoinedFile *file) {
  char *text = NULL;
  int length = 0;
  if (file->verdict == LACKS_SYMBOL)
    length =
        asprintf(&text,
                 "cudasep: %s needs the device symbol %s, which no joined library has, so its kernels cannot "
                 "run; link it to the library that defines it, and build that with CUDASEP_ROLE=joined\n",
                 file->name, file->subject);
  if (file->verdict == CLASHES)
    length = asprintf(&text,
                      "cudasep: %s and %s both define %s in device code, so the kernels of the first cannot "
                      "run; keep one definition, or build one of them with CUDASEP_ROLE=private\n",
                      file->name, file->other->name, file->subject);
  if (file->verdict == COMES_LATE)
    length = asprintf(
        &text,
        "cudasep: %s shares device state (%s) with %s, which is in use and cannot take it in, so its kernels "
        "cannot run; link both with this release of cudasep, or open it before the first launch\n",
        file->name, file->subject, file->other->name);
  if (file->verdict == IMPORT_IS_STALE)
    length = asprintf(&text,
                      "cudasep: %s has a copy of %s, which its library no longer has in that form, so its "
                      "kernels cannot run; link it again\n",
                      file->name, file->subject);
  return length > 0 ? text : NULL;
}

// A missing symbol may yet come with another library, so that is said only at the first use.
static void tell_verdict(KnownFile *known) {
  if (known->told) return;
  char *sentence = sentence_for(&known->file);
  known->told = known->file.verdict > LACKS_SYMBOL;
  if (known->told && sentence) fputs(sentence, stderr);
  STORE(known->member->complaint, known->told ? NULL : sentence);
  if (known->told) free(sentence);
}

// A static initializer may launch a kernel that needs a file whose own constructors have yet to run.
static void have_modules_call_in(const MemberBase *member) {
  for (unsigned i = 0; !member->started && member->arrived < member->callers && i < member->callers; i++)
    if (member->constructors[i] && !member->callbacks[i]) member->constructors[i]();
}

static bool has_work(void) {
  EACH_FILE(file, &loader.set)
    if (!file->image) return true;
  return false;
}

static void settle_files(void) {
  bool has_context = may_have_context();
  lock_loader();
  adopt_new_files();
  // Files of the earlier release can have no bound image, and are promised to join until the first use.
  bool may_replace = !loader.is_used && (!has_context || loader.has_earlier_member);
  EACH_FILE(file, &loader.set) {
    have_modules_call_in(((KnownFile *)file)->member);
    register_latecomers((KnownFile *)file, may_replace);
  }
  if (has_work()) place_files(&loader.set, may_replace);
  for (JoinedImage **link = &loader.set.images; *link;) {
    if ((*link)->is_dissolved)
      *link = unregister_image(*link);
    else
      link = &(*link)->next;
  }
  EACH_IMAGE(image, &loader.set)
    if (!image->loaded) register_image(image);
  EACH_FILE(file, &loader.set) tell_verdict((KnownFile *)file);
  unlock_loader();
}
