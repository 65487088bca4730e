// Finds and reads a process's libraries as glibc's loader would, without running anything.
#include "audit/load/process.h"

#include "base/file.h"
#include "format/file_kind.h"
#include <unistd.h>

typedef struct {
  const LoadRequest *request;
  Process process;
  Table by_name, by_inode; // -> Loaded
  KnownRuntimes *known_runtimes;
} Loader;

static const char *inode_of(const char *path) {
  const char *identity = file_identity(path);
  return identity ? identity : path;
}

// The path as reports show it: without "..", and relative to the working directory if it lies below that.
static const char *tidy_path(const char *path) {
  const char *folder = real_path(folder_of(path)), *here = real_path(".");
  if (!folder || !here) return path;
  const char *whole = path_in(folder, base_name(path)), *below = after(whole, path_in(here, ""));
  return below && !same(here, "/") ? below : whole;
}

static Loaded *add_file(Loader *loader, const Binary *binary, Loaded *parent) {
  Loaded *file = table_get(&loader->by_inode, inode_of(binary->path));
  if (file) return file;
  file = NEW(Loaded);
  *file = (Loaded){.binary = binary,
                   .name = tidy_path(binary->path),
                   .order = loader->process.files.count,
                   .loader = parent,
                   .needer = {binary->elf, &binary->dynamic, parent ? &parent->needer : NULL},
                   .runtime = runtime_of(binary),
                   .known_runtimes = loader->known_runtimes};
  PUSH(loader->process.files, file);
  table_add(&loader->by_inode, inode_of(binary->path), file);
  if (binary->dynamic.soname) table_add(&loader->by_name, binary->dynamic.soname, file);
  return file;
}

// Returns NULL if the search should go on. As the loader does, this skips a library that is built for another
// processor, and fails for any other bad file.
static Loaded *try_path(Loader *loader, Loaded *parent, const char *path) {
  if (!is_file(path) || access(path, R_OK) != 0) return NULL;
  Loaded *known = table_get(&loader->by_inode, inode_of(path));
  if (known) return known;
  Bytes bytes = map_file(path);
  if (file_kind(bytes) != KIND_ELF)
    fail("%s: is not a shared library, and %s needs it; build it again", path, parent->name);
  if (elf_machine(bytes) && elf_machine(bytes) != parent->binary->elf->header.e_machine) return NULL;
  return add_file(loader, read_binary(read_elf(path, bytes)), parent);
}

static Loaded *search_for_library(Loader *loader, Loaded *parent, const char *name) {
  EACH(path, library_candidates(&parent->needer, name, loader->request->library_path)) {
    Loaded *found = try_path(loader, parent, path);
    if (found) return found;
  }
  // A library that is named on the command line needs no search path.
  const Binary *named = FIND(plugin, loader->request->plugins, same(name, plugin->dynamic.name));
  return named ? add_file(loader, named, parent) : NULL;
}

static Loaded *find_library(Loader *loader, Loaded *parent, const char *name) {
  Loaded *found = table_get(&loader->by_name, name);
  if (!found) found = search_for_library(loader, parent, name);
  if (found) table_add(&loader->by_name, name, found);
  return found;
}

static void find_needs(Loader *loader, Loaded *file) {
  EACH(name, file->binary->dynamic.needed) {
    Loaded *library = find_library(loader, file, name);
    if (library)
      PUSH(file->needs, library);
    else
      PUSH(loader->process.missing, (MissingLibrary){name, file});
  }
}

static void add_to_scope(Files *scope, Loaded *file) {
  EACH(member, *scope)
    if (member == file) return;
  PUSH(*scope, file);
}

// Loads `binary` and what it needs, breadth first, and returns their scope: the new files look symbols up in
// `global`, and then in each other.
static Files open_file(Loader *loader, const Binary *binary, Loaded *opener, Files global) {
  Files *scope = NEW(Files), group = {0};
  PUSH_ALL(*scope, global);
  PUSH(group, add_file(loader, binary, opener));
  for (size_t i = 0; i < group.count; i++) {
    Loaded *file = group.items[i];
    bool is_new = !file->scope;
    if (is_new) {
      find_needs(loader, file);
      file->scope = scope;
    }
    add_to_scope(scope, file);
    EACH(library, file->needs) add_to_scope(&group, library);
  }
  return *scope;
}

Process load_process(const LoadRequest *request) {
  Loader loader = {.request = request, .known_runtimes = NEW(KnownRuntimes)};
  Files global = request->program ? open_file(&loader, request->program, NULL, (Files){0}) : (Files){0};
  Loaded *program = global.count ? global.items[0] : NULL;
  EACH(plugin, request->plugins) {
    size_t first = loader.process.files.count;
    Files scope = open_file(&loader, plugin, program, global);
    if (first < loader.process.files.count) loader.process.files.items[first]->opened = true;
    if (!request->local) global = scope;
  }
  return loader.process;
}
