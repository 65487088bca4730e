// Finds shared libraries that matter to a link although the line does not name them: those that the named
// ones need in their turn. Device code may be imported from them, or joined with them.
#include "link/resolve/inputs.h"

#include "device/names.h"
#include "host/library_search.h"

typedef struct {
  const Inputs *inputs;
  const char *path;
  const InputFile *file;
} Opening;

static void open_library(void *context) {
  Opening *opening = context;
  opening->file = open_input(opening->inputs, opening->path);
}

// Returns NULL for a file that is damaged, or that a parallel job is still writing. The host link would not
// fail on an indirect dependency either.
static const InputObject *try_library(const Inputs *inputs, const char *path) {
  Opening opening = {inputs, path, NULL};
  const InputFile *file = failure_of(open_library, &opening) ? NULL : opening.file;
  return file ? shared_library_in(file) : NULL;
}

static bool is_the_systems(const char *name) {
  return is_from_nvidia(name) ||
         MATCHES_ONE_OF(name, "libc.so*", "libm.so*", "libdl.so*", "librt.so*", "ld-linux*", "libpthread.so*",
                        "libstdc++.so*", "libgcc_s.so*");
}

// ld also looks in the line's folders. Two libraries of one build often lie side by side.
static const InputObject *find_dependency(const Inputs *inputs, Strings line_folders, const InputObject *user,
                                          const char *name) {
  Dynamic dynamic = read_dynamic(user->object->elf);
  Strings paths = library_candidates(&(Needer){user->object->elf, &dynamic, NULL}, name, line_folders);
  ADD(&paths, path_in(folder_of(user->file->path), name), name);
  const InputObject *found = NULL;
  EACH(path, paths)
    if (!found) found = try_library(inputs, path);
  return found;
}

static void add_once(InputObjects *libraries, Table *seen, const InputObject *library) {
  if (!library || !table_add(seen, library->file->path, NULL)) return;
  table_add(seen, library_name(library->object), NULL);
  if (!is_the_systems(library_name(library->object))) PUSH(*libraries, library);
}

Libraries libraries_with_dependencies(const Inputs *inputs, const HostLine *line, const char *own_name) {
  InputObjects libraries = {0};
  bool lacks_one = false;
  Table seen = {0};
  Strings folders = {0};
  EACH_REF(item, line->items)
    if (IS_OPTION(item, "rpath-link", "rpath")) add_all(&folders, split(item->value, ':'));
  add_all(&folders, inputs->folders);
  EACH_REF(operand, inputs->operands) add_once(&libraries, &seen, shared_library_in(operand->file));
  for (size_t i = 0; i < libraries.count; i++) {
    Strings needed = read_dynamic(libraries.items[i]->object->elf).needed;
    // A library that needs the output itself is the hub of its group. Its other dependencies may not have
    // been rebuilt yet, so they are not read.
    if (contains(needed, own_name)) continue;
    EACH(name, needed) {
      if (is_the_systems(name) || table_has(&seen, name)) continue;
      const InputObject *found = find_dependency(inputs, folders, libraries.items[i], name);
      lacks_one |= !found;
      add_once(&libraries, &seen, found);
    }
  }
  return (Libraries){libraries, lacks_one};
}
