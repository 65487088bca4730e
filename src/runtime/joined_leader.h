// Registers the modules of all joined files as one image, which the driver links when it is first used. Until
// then the image is open: a library that is loaded joins it, by a new registration in place of the old.
#pragma once
#include "runtime/joined_notes.h"
#include "runtime/joined_set.h"
#include "runtime/loaded_files.h"
#include <link.h>
#include <pthread.h>
#include <stdio.h>

typedef struct {
  void **handle; // NULL for a module that has nothing to register
  bool done;     // its callback has run
} Registration;

typedef struct Handle {
  void **handle;
  struct Handle *earlier;
} Handle;

typedef struct {
  JoinedFile file; // first, so that a JoinedFile is a KnownFile
  JoinedMember *member;
  Registration *registrations; // for each module
  bool has_image, told;
} KnownFile;

static JoinedMember cudasep_member;
static JoinedSet joined_set;
static pthread_mutex_t joined_lock = PTHREAD_MUTEX_INITIALIZER;
static Handle *handles, *live_handles; // the second is a tail of the first
static bool is_open;
static const Leader own_leader;

#define EACH_KNOWN(known)                                                                                    \
  for (KnownFile *known = (KnownFile *)joined_set.files; (known);                                            \
       (known) = (KnownFile *)(known)->file.next) // NOLINT(bugprone-macro-parentheses)

static void lock_set(void) { pthread_mutex_lock(&joined_lock); }
static void unlock_set(void) { pthread_mutex_unlock(&joined_lock); }

// Calls `visit` with the type and the target of each of cudasep's notes in a loaded file.
static void visit_notes(const struct dl_phdr_info *file,
                        void (*visit)(const struct dl_phdr_info *, unsigned, void *, void *), void *context) {
  for (const Elf64_Phdr *segment = file->dlpi_phdr; segment < file->dlpi_phdr + file->dlpi_phnum; segment++) {
    char *start = (char *)(file->dlpi_addr + segment->p_vaddr); // NOLINT(performance-no-int-to-ptr)
    // Some linkers put notes of different alignments into one segment, which then cannot be walked in order.
    for (size_t at = 0; segment->p_type == PT_NOTE && at + NOTE_SIZE <= segment->p_memsz; at += 4) {
      const Elf64_Nhdr *note = (const Elf64_Nhdr *)(start + at);
      int64_t distance;
      if (note->n_namesz != sizeof NOTE_OWNER || note->n_descsz != sizeof distance ||
          memcmp(note + 1, NOTE_OWNER, sizeof NOTE_OWNER) != 0)
        continue;
      char *contents = start + at + NOTE_SIZE - sizeof distance;
      memcpy(&distance, contents, sizeof distance);
      visit(file, note->n_type, contents + distance, context);
    }
  }
}

static bool belongs_with_this_file(const JoinedMember *member) {
  const char *ours = (const char *)cudasep_member.record, *theirs = (const char *)member->record;
  return member->runtime == cudasep_member.runtime &&
         !strcmp(ours + sizeof JOINED_HEADING, theirs + sizeof JOINED_HEADING); // the group
}

static const char *name_of(const struct dl_phdr_info *file) {
  return *file->dlpi_name ? file->dlpi_name : "the program";
}

static void adopt_member(const struct dl_phdr_info *file, JoinedMember *member) {
  KnownFile *known = joined_allocate(1, sizeof *known);
  read_joined_record(&(RecordCursor){member->record, member->record_end}, &known->file);
  known->file.name = name_of(file);
  known->member = member;
  known->registrations = joined_allocate(known->file.module_count, sizeof(Registration));
  member->leader = &own_leader;
  JoinedFile **end = &joined_set.files;
  while (*end) end = &(*end)->next;
  *end = &known->file;
}

typedef struct {
  bool file_is_member, driver_is_loaded, named_from_outside;
} Survey;

static void note_member(const struct dl_phdr_info *file, unsigned type, void *target, void *survey) {
  JoinedMember *member = target;
  if (type != MEMBER_NOTE || !belongs_with_this_file(member)) return;
  ((Survey *)survey)->file_is_member = true;
  if (!member->leader) adopt_member(file, member);
}

static bool relocates_an_entity(const struct dl_phdr_info *file, int table_tag, int size_tag) {
  const Elf64_Rela *entries = dynamic_table(file, table_tag);
  const Elf64_Sym *symbols = dynamic_table(file, DT_SYMTAB);
  const char *names = dynamic_table(file, DT_STRTAB);
  for (size_t i = dynamic_value(file, size_tag) / sizeof *entries; i--;) {
    const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(entries[i].r_info)];
    bool is_import = symbol != symbols && (symbol->st_shndx == SHN_UNDEF || !*file->dlpi_name);
    const JoinedDefinition *known =
        is_import ? definition_of(&joined_set, joined_hash(names + symbol->st_name)) : NULL;
    if (known && known->symbol.flags & SYMBOL_HAS_HOST_SIDE && !known->module->file->live) return true;
  }
  return false;
}

static int survey_file(struct dl_phdr_info *file, size_t size, void *context) {
  (void)size;
  Survey *survey = context;
  survey->file_is_member = false;
  visit_notes(file, note_member, survey);
  survey->driver_is_loaded |= strstr(file->dlpi_name, "libcuda.so") != NULL;
  if (is_open && !survey->file_is_member && !survey->named_from_outside)
    survey->named_from_outside =
        relocates_an_entity(file, DT_RELA, DT_RELASZ) || relocates_an_entity(file, DT_JMPREL, DT_PLTRELSZ);
  return 0;
}

static void close_image(void) {
  EACH_KNOWN(known) known->file.live |= known->has_image;
  __atomic_store_n(&live_handles, handles, __ATOMIC_RELEASE);
  __atomic_store_n(&is_open, false, __ATOMIC_RELEASE);
}

static void use_image(void) {
  if (!__atomic_load_n(&is_open, __ATOMIC_ACQUIRE)) return;
  lock_set();
  close_image();
  unlock_set();
}

// Host code may name a managed variable of any image.
static char initialize_managed(char (*initialize_module)(void **handle)) {
  char initialized = 1;
  for (const Handle *image = __atomic_load_n(&live_handles, __ATOMIC_ACQUIRE); image; image = image->earlier)
    if (!initialize_module(image->handle)) initialized = 0;
  return initialized;
}

static void note_stored_image(const struct dl_phdr_info *file, unsigned type, void *target, void *found) {
  (void)file;
  const StoredImage *image = target;
  if (type == STORED_IMAGE_NOTE && image->key == joined_set.key) *(const StoredImage **)found = image;
}

static int find_stored_image(struct dl_phdr_info *file, size_t size, void *found) {
  (void)size;
  visit_notes(file, note_stored_image, found);
  return *(const StoredImage **)found != NULL;
}

static void run_callback(KnownFile *known, size_t module) {
  Registration *registration = &known->registrations[module];
  Callback callback = known->member->callbacks[module];
  if (callback && registration->handle) callback(registration->handle);
  registration->done = callback;
}

static bool registers_with(const StoredPart *part, const JoinedModule *module) {
  for (unsigned i = 0; i < part->callers; i++)
    if (part->modules[i] == module->code_hash) return true;
  return false;
}

// Of a module that several files hold, the image takes one, and each file registers its own stubs and
// shadows.
static void register_part(const StoredPart *part) {
  for (unsigned i = 0; i < part->count; i++) {
    const JoinedModule *module = definition_of(&joined_set, part->modules[i])->module;
    part->wrapper->modules[i] =
        ((KnownFile *)module->file)->member->modules[module - module->file->modules]->fatbin;
  }
  Handle *image = joined_allocate(1, sizeof *image);
  *image = (Handle){__cudaRegisterFatBinary(part->wrapper), handles};
  handles = image;
  EACH_KNOWN(known)
  for (size_t i = 0; is_next_member(&known->file) && i < known->member->callers; i++) {
    if (!registers_with(part, &known->file.modules[i])) continue;
    known->registrations[i].handle = image->handle;
    run_callback(known, i);
  }
  __cudaRegisterFatBinaryEnd(image->handle);
}

// Given an empty image and a list of modules, the driver links them.
static void register_for_driver(JoinedMember *first) {
  uint64_t *modules = joined_allocate(joined_set.chosen_count, sizeof *modules);
  unsigned count = 0;
  EACH_KNOWN(known)
  for (size_t i = 0; i < known->file.module_count; i++)
    if (known->file.modules[i].chosen) modules[count++] = known->file.modules[i].code_hash;
  free((void *)first->wrapper.modules);
  first->wrapper = (Wrapper){WRAPPER_MAGIC_NUMBER, IMAGE_WRAPPER, first->empty_image,
                             (const void **)joined_allocate(count, sizeof(void *))};
  register_part(&(StoredPart){&first->wrapper, modules, count, count});
  free(modules);
}

static bool has_new_callback(const KnownFile *known, size_t module) {
  return known->member->callbacks[module] && known->registrations[module].handle &&
         !known->registrations[module].done;
}

static bool next_image_has_changed(void) {
  EACH_KNOWN(known) {
    if (known->file.live) continue;
    if (is_next_member(&known->file) != known->has_image) return true;
    for (size_t i = 0; i < known->member->callers; i++)
      if (has_new_callback(known, i)) return true;
  }
  return false;
}

static void register_next_image(void) {
  while (handles != live_handles) {
    Handle *image = handles;
    __cudaUnregisterFatBinary(image->handle);
    handles = image->earlier;
    free(image);
  }
  JoinedMember *first = NULL;
  EACH_KNOWN(known) {
    if (known->file.live) continue;
    known->has_image = is_next_member(&known->file);
    if (known->has_image && !first) first = known->member;
    memset(known->registrations, 0, known->file.module_count * sizeof(Registration));
  }
  __atomic_store_n(&is_open, first != NULL, __ATOMIC_RELEASE);
  const StoredImage *stored = NULL;
  if (first) dl_iterate_phdr(find_stored_image, (void *)&stored);
  for (size_t i = 0; stored && i < stored->part_count; i++) register_part(&stored->parts[i]);
  if (first && !stored) register_for_driver(first);
}

// This is for a module whose constructor could not be run early, in a file whose image is already in use.
static void register_latecomers(KnownFile *known) {
  for (size_t i = 0; known->file.live && i < known->member->callers; i++) {
    if (!has_new_callback(known, i)) continue;
    run_callback(known, i);
    __cudaRegisterFatBinaryEnd(known->registrations[i].handle);
  }
}

// A missing symbol may yet come with another library, so that is said only at the first use.
static void tell_verdict(KnownFile *known) {
  const JoinedFile *file = &known->file;
  char *complaint = NULL;
  if (file->verdict == LACKS_SYMBOL &&
      asprintf(&complaint,
               "cudasep: %s needs the device symbol %s, which no joined library has, so its kernels cannot "
               "run; link it to the library that defines it, and build that with CUDASEP_ROLE=joined\n",
               file->name, file->subject) < 0)
    abort();
  __atomic_store_n(&known->member->complaint, complaint, __ATOMIC_RELEASE);
  if (file->verdict < CLASHES || known->told) return;
  known->told = true;
  if (file->verdict == CLASHES)
    fprintf(stderr,
            "cudasep: %s and %s both define %s in device code, so the kernels of the first cannot run; keep "
            "one definition, or build one of them with CUDASEP_ROLE=private\n",
            file->name, file->other->name, file->subject);
  else
    fprintf(stderr,
            "cudasep: %s shares device state (%s) with %s, which was in use before it was opened, so its "
            "kernels cannot run; open it before the first launch, or make the two a group\n",
            file->name, file->subject, file->other->name);
}

// A static initializer may launch a kernel that needs a file whose own constructors have yet to run.
static void have_modules_call_in(const JoinedMember *member) {
  for (unsigned i = 0; !member->started && i < member->callers; i++)
    if (member->constructors[i] && !member->callbacks[i]) member->constructors[i]();
}

static void settle_set(void) {
  lock_set();
  Survey survey = {0};
  dl_iterate_phdr(survey_file, &survey);
  // Code that is not joined can use a kernel or a variable with nobody's knowledge.
  if (survey.driver_is_loaded && survey.named_from_outside) close_image();
  EACH_KNOWN(known) have_modules_call_in(known->member);
  choose_members(&joined_set);
  if (next_image_has_changed()) register_next_image();
  EACH_KNOWN(known) {
    register_latecomers(known);
    tell_verdict(known);
  }
  unlock_set();
}

static const Leader own_leader = {settle_set, use_image, initialize_managed};
