#include "runtime/member/adoption.h"

#include "runtime/growing.h"
#include "runtime/member/member_ptx.h"
#include "runtime/member/own_symbols.h"
#include "runtime/member/routing.h"
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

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

static const MemberExtras *extras_of(const LoadedFile *file, const MemberBase *member) {
  size_t position = 0;
  unsigned kind;
  for (const MemberExtras *extras; (extras = next_signed_mark(file, EXTRAS_SIGNATURE, &position, &kind));)
    if (kind == EXTRAS_VERSION && extras->member == member) return extras;
  return NULL;
}

// It takes the spare place after the record's modules. Its bytes_hash is 0, so it changes no image's key.
static void add_pointer_list(JoinedFile *file, const MemberExtras *extras) {
  GrowingText id = {0};
  append_format(&id, "pointers %" PRIx64, extras->pointer_list_digest[0]);
  JoinedModule *list = &file->modules[file->module_count++];
  *list = (JoinedModule){.file = file,
                         .id = id.data,
                         .source = "the list of pointers",
                         .origin = "",
                         .code_hash = extras->pointer_list_digest[0],
                         .flags = MODULE_IS_COPY,
                         .fatbin = extras->pointer_list};
  memcpy(list->digest, extras->pointer_list_digest, sizeof list->digest);
}

// The same code from another compile has other names for its static symbols, so the bytes must agree.
static void use_exporting_code(JoinedModule *module, const void *fatbin) {
  if (!memcmp(module->digest, module->original->digest, sizeof module->digest))
    module->original->fatbin = fatbin;
}

static KnownFile *adopt_member(const LoadedFile *file, MemberBase *member, const Leader *leader) {
  KnownFile *known = CREATE(KnownFile);
  read_joined_record(&(RecordCursor){member->record, member->record_end}, &known->file);
  known->file.name = name_of_file(file);
  known->file.soname = soname_of(file);
  known->file.needed = libraries_needed_by(file);
  const MemberExtras *extras = extras_of(file, member);
  if (extras) {
    known->file.has_extras = true;
    known->file.linked_name = extras->linked_name;
    known->file.optimized = extras->optimized;
    known->names_of_lists = extras->names_of_lists;
    if (extras->write_ptx) *extras->write_ptx = write_ptx_of_member;
  }
  known->loaded_file = *file;
  known->member = member;
  size_t module_count = known->file.module_count;
  for (size_t i = 0; i < module_count; i++) known->file.modules[i].fatbin = member->modules[i]->fatbin;
  if (extras && extras->pointer_list) add_pointer_list(&known->file, extras);
  known->handles = carried_allocate(known->file.module_count, sizeof(void **));
  known->has_registered = carried_allocate(known->file.module_count, sizeof(bool));
  known->has_entities = carried_allocate(known->file.module_count, sizeof(bool));
  lock_loader();
  member->leader = leader;
  add_joined_file(&loader.set, &known->file);
  for (size_t i = 0; extras && i < module_count; i++)
    if (extras->exporting_modules[i])
      use_exporting_code(&known->file.modules[i], extras->exporting_modules[i]);
  unlock_loader();
  restore_own_symbols(known);
  return known;
}

static void note_file(const LoadedFile *file, const Leader *leader) {
  const MemberBase *earlier = earlier_member_in(file);
  loader.has_other_leader |= earlier && earlier->leader && earlier->leader != leader;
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

static void adopt_marked_members(const LoadedFile *file, const Leader *leader, bool private_ones) {
  size_t position = 0;
  unsigned kind;
  for (Member *member; (member = next_mark(file, &position, &kind));) {
    if (kind != MARK_OF_MEMBER || member->base.leader || !belongs_with_this_file(&member->base) ||
        member->is_private != private_ones)
      continue;
    member->known = adopt_member(file, &member->base, leader);
    member->route = route_call;
  }
}

static void adopt_joined_members(const LoadedFile *file, const Leader *leader) {
  if (loader.has_other_leader) return;
  adopt_marked_members(file, leader, false);
  MemberBase *earlier = earlier_member_in(file);
  if (!earlier || earlier->leader) return;
  adopt_member(file, earlier, leader);
  loader.has_earlier_member = true;
}

// The dynamic loader adds files at the end of its list, so those that have been seen come first, unless a
// file has been closed since. It runs one walk at a time, which is what guards this.
static struct {
  unsigned long long closings;
  size_t seen;
} census;

typedef struct {
  PointerList files; // each a LoadedFile
  size_t position;
} NewFiles;

static int list_if_new(LoadedFile *file, size_t size, void *context) {
  (void)size;
  NewFiles *list = context;
  size_t position = list->position++;
  if (position < census.seen) return 0;
  if (position == census.seen && is_relocated(file)) census.seen++;
  LoadedFile *copy = CREATE(LoadedFile);
  *copy = (LoadedFile){file->dlpi_addr, file->dlpi_name, file->dlpi_phdr, .dlpi_phnum = file->dlpi_phnum};
  append_pointer(&list->files, copy);
  return 0;
}

// Runs as the first step of a walk, so that no file is closed meanwhile.
static int take_census(LoadedFile *first, size_t size, void *leader) {
  (void)size;
  if (census.closings != first->dlpi_subs) census.seen = 0;
  census.closings = first->dlpi_subs;
  NewFiles list = {0};
  dl_iterate_phdr(list_if_new, &list);
  EACH_POINTER(const LoadedFile, file, list.files) note_file(file, leader);
  EACH_POINTER(const LoadedFile, file, list.files) adopt_joined_members(file, leader);
  // Private files come last, so that the copies in them are known for copies.
  EACH_POINTER(const LoadedFile, file, list.files) adopt_marked_members(file, leader, true);
  EACH_POINTER(LoadedFile, file, list.files) carried_free(file);
  carried_free((void *)list.files.items);
  return 1;
}

void adopt_new_files(const Leader *leader) { dl_iterate_phdr(take_census, (void *)leader); }
