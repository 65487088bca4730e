// Lets uploads follow between this file and a sibling that an earlier release linked, with version 1 of the
// structures in holder.h. There, each variable has an anchor and a list of its copies. This file adds an
// entry for its own copy to each such list, called a *delegate*. It does so at its first use, when the
// siblings that were loaded with it have made their lists.
#include "runtime/private/family.h"

#include "runtime/loaded_files.h"
#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>

// The stored layouts. A Runtime of version 1 has only the first two functions.
typedef struct {
  struct FirstCopy *first;
  unsigned visitors;
  uint64_t uploads;
} FirstFamily;

typedef struct FirstCopy {
  const char *name, *anchor_name; // the second is NULL in a delegate
  FirstFamily **anchor;
  int follows, crosses_scopes, is_hidden;
  const uint64_t *namers;
  const Runtime *runtime;
  const void *shadow;
  size_t size;
  uint64_t own_devices, uploaded_devices; // a bit for each
  uint64_t latest_upload;
  FirstFamily *family;
  struct FirstCopy *next_sibling, *next_in_file;
} FirstCopy;

#define FIRST_ANCHOR_PREFIX "__cudasep_family1_"

static uint64_t bit_of_device(const Holder *holder) {
  int device = 0;
  holder->runtime->get_device(&device);
  return UINT64_C(1) << device % 64;
}

static FirstCopy *delegate_for(const Holder *holder, uint32_t variable) {
  FirstCopy *delegate = LOAD(holder->delegates);
  while (delegate && delegate->shadow != holder->copies[variable].shadow) delegate = delegate->next_in_file;
  return delegate;
}

static void add_delegate(Holder *holder, uint32_t variable, const FirstCopy *sibling) {
  static const uint64_t no_namers[] = {0};
  FirstCopy *delegate = CREATE(FirstCopy);
  *delegate = (FirstCopy){.name = "a variable",
                          .anchor = sibling->anchor,
                          .follows = (int)variables_of(holder->record)[variable].follows,
                          .namers = no_namers,
                          .runtime = holder->runtime,
                          .shadow = holder->copies[variable].shadow,
                          .size = sibling->size,
                          .family = sibling->family,
                          .next_sibling = LOAD(sibling->family->first),
                          .next_in_file = holder->delegates};
  STORE(sibling->family->first, delegate);
  STORE(holder->delegates, delegate);
  STORE(holder->has_siblings, true);
}

static void meet_family(Holder *holder, FirstFamily *const *anchor, const char *anchor_name) {
  for (FirstCopy *copy = anchor && *anchor ? LOAD((*anchor)->first) : NULL; copy; copy = copy->next_sibling) {
    const NameSlot *slot = copy->anchor == anchor && copy->anchor_name && !copy->is_hidden
                               ? find_name(variable_names_of(holder->record), hash_of_name(copy->name))
                               : NULL;
    const Copy *own = slot ? &holder->copies[slot->value] : NULL;
    if (own && own->shadow && own->size == copy->size && !delegate_for(holder, slot->value) &&
        (copy->crosses_scopes || dlsym(RTLD_DEFAULT, anchor_name) == anchor))
      add_delegate(holder, slot->value, copy);
  }
}

// Whether `file` has a module that this file has an anchor for. A device link leaves the string "def ID" for
// each of its modules.
static bool has_module_of(const LoadedFile *file, const LoadedFile *own) {
  EACH_SEGMENT(segment, file) {
    if (segment->p_type != PT_LOAD || segment->p_flags & PF_W) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const char *at = (const char *)(file->dlpi_addr + segment->p_vaddr), *end = at + segment->p_filesz;
    while ((at = memmem(at, (size_t)(end - at), "def _", 5))) {
      at += 4;
      char anchor[64];
      snprintf(anchor, sizeof anchor, ANCHOR_FORMAT, name_hash(at, strnlen(at, (size_t)(end - at))));
      if (exported_by(own, anchor)) return true;
    }
  }
  return false;
}

typedef struct {
  Holder *holder;
  LoadedFile own, found[16]; // dlsym must not be called from within dl_iterate_phdr
  size_t seen, skipped, count;
} Search;

static int note_file(LoadedFile *file, size_t size, void *context) {
  (void)size;
  Search *search = context;
  if (lies_in_file(file, search->holder, 1, 0)) search->own = *file;
  if (search->count < sizeof search->found / sizeof *search->found &&
      has_dynamic_string(file, FIRST_ANCHOR_PREFIX) && search->seen++ >= search->skipped)
    search->found[search->count++] = *file;
  return 0;
}

void meet_first_families(Holder *holder) {
  for (Search search = {.holder = holder};; search.skipped += search.count) {
    search.seen = search.count = 0;
    dl_iterate_phdr(note_file, &search);
    if (!search.count) return;
    for (const LoadedFile *file = search.found; file < search.found + search.count; file++) {
      const char *names = dynamic_table(file, DT_STRTAB), *end = names + dynamic_value(file, DT_STRSZ);
      if (!has_module_of(file, &search.own)) continue;
      for (const char *name = names; name < end; name += strlen(name) + 1)
        if (!strncmp(name, FIRST_ANCHOR_PREFIX, sizeof FIRST_ANCHOR_PREFIX - 1))
          meet_family(holder, exported_by(file, name), name);
    }
  }
}

void leave_first_families(Holder *holder, bool waits_for_visitors) {
  for (FirstCopy *delegate; (delegate = holder->delegates); carried_free(delegate)) {
    FirstCopy **link = &delegate->family->first;
    while (*link != delegate) link = &(*link)->next_sibling;
    STORE(*link, delegate->next_sibling);
    STORE(holder->delegates, delegate->next_in_file);
    while (waits_for_visitors && LOAD(delegate->family->visitors)) pause_briefly();
  }
}

void *latest_in_first_family(const Holder *holder, uint32_t variable) {
  const FirstCopy *delegate = delegate_for(holder, variable), *latest = NULL;
  for (const FirstCopy *copy = delegate ? LOAD(delegate->family->first) : NULL; copy;
       copy = copy->next_sibling)
    if (copy->anchor_name && LOAD(copy->uploaded_devices) & bit_of_device(holder) &&
        (!latest || copy->latest_upload > latest->latest_upload))
      latest = copy;
  void *address;
  return latest && !latest->runtime->locate(&address, latest->shadow) ? address : NULL;
}

int pass_on_to_first_family(const Holder *holder, uint32_t variable, const Upload *upload) {
  FirstCopy *delegate = delegate_for(holder, variable);
  if (!delegate) return 0;
  uint64_t device = bit_of_device(holder);
  __atomic_fetch_or(&delegate->own_devices, device, __ATOMIC_SEQ_CST);
  if (!upload) return 0;
  __atomic_fetch_or(&delegate->uploaded_devices, device, __ATOMIC_SEQ_CST);
  STORE(delegate->latest_upload, ADD_TO(delegate->family->uploads, 1));
  int error = 0;
  void *address;
  ADD_TO(delegate->family->visitors, 1);
  for (FirstCopy *copy = LOAD(delegate->family->first); copy && !error; copy = LOAD(copy->next_sibling))
    if (copy->anchor_name && copy->follows && copy->shadow && !(LOAD(copy->own_devices) & device) &&
        !copy->runtime->locate(&address, copy->shadow))
      error = copy->runtime->upload(copy->shadow, upload);
  ADD_TO(delegate->family->visitors, -1U);
  return error;
}
