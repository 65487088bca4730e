#include "runtime/fresh_copies.h"

#include "runtime/loaded_files.h"
#include <stdio.h>
#include <string.h>

typedef struct {
  const ImportedCopy *copy;
  const char *importer;
  bool is_stale;
} CopySearch;

// No symbol leads to a private library's modules. A fat binary's header holds its size, so few places match.
static bool holds_fatbin(const LoadedFile *file, const ImportedCopy *copy) {
  enum { HEADER_SIZE = 16 };
  size_t size = (size_t)(copy->fatbin_end - copy->fatbin);
  EACH_SEGMENT(segment, file) {
    if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_R)) continue;
    const char *at = (const char *)(file->dlpi_addr + segment->p_vaddr); // NOLINT(performance-no-int-to-ptr)
    const char *end = at + segment->p_filesz;
    for (; (at = memmem(at, (size_t)(end - at), copy->fatbin, HEADER_SIZE)); at++)
      if (size <= (size_t)(end - at) && !memcmp(at, copy->fatbin, size)) return true;
  }
  return false;
}

static int compare_with_file(LoadedFile *file, size_t size, void *context) {
  (void)size;
  CopySearch *search = context;
  if (lies_in_file(file, search->copy->fatbin, 1, PF_R))
    search->importer = name_of_file(file);
  else if (!strcmp(soname_of(file), search->copy->library))
    search->is_stale = !holds_fatbin(file, search->copy);
  return 0;
}

bool are_copies_fresh(const ImportedCopy *copies, size_t count) {
  static enum { UNKNOWN, FRESH, STALE } answer;
  for (size_t i = 0; answer == UNKNOWN && i < count; i++) {
    CopySearch search = {.copy = &copies[i], .importer = ""};
    dl_iterate_phdr(compare_with_file, &search);
    if (!search.is_stale) continue;
    answer = STALE;
    fprintf(
        stderr,
        "cudasep: %s has inlined code from %s of %s, which has been built again since, so its kernels cannot "
        "run; link it again\n",
        search.importer, copies[i].source, copies[i].library);
  }
  if (answer == UNKNOWN) answer = FRESH;
  return answer == FRESH;
}
