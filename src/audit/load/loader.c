#include "audit/load/loader.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/table.h"
#include "base/text.h"
#include "format/file_kind.h"
#include "format/loader_cache.h"
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
  const LoadRequest *request;
  Process process;
  Table by_name, by_inode; // -> Loaded
  Bytes cache;
} Loader;

static const char *processor_name(const Binary *binary) {
  return binary->elf->header.e_machine == EM_X86_64 ? "x86_64" : "aarch64";
}

// A program's $ORIGIN is past symbolic links; a library's is the folder in which it was found.
static const char *origin_of(const Binary *binary) {
  const char *resolved = binary->dynamic.program ? real_path(binary->path) : NULL;
  return folder_of(resolved ? resolved : binary->path);
}

static const char *substitute(const char *text, const char *variable, const char *value) {
  return replace_all(replace_all(text, format("${%s}", variable), value), format("$%s", variable), value);
}

// An empty entry means the working directory. What $LIB means is each distribution's choice.
static void add_folders(Strings *folders, const char *list, const Binary *owner) {
  for (const char *end; list && *list; list = *end ? end + 1 : end) {
    end = strchrnul(list, ':');
    const char *folder = end == list ? "." : copy_text(list, (size_t)(end - list));
    folder = substitute(substitute(folder, "PLATFORM", processor_name(owner)), "ORIGIN", origin_of(owner));
    const char *libs[] = {format("lib/%s-linux-gnu", processor_name(owner)), "lib64", "lib"};
    for (size_t i = 0; i < (strchr(folder, '$') ? LENGTH(libs) : 1); i++)
      PUSH(*folders, substitute(folder, "LIB", libs[i]));
    if (*end && !end[1]) PUSH(*folders, ".");
  }
}

static Strings candidate_paths(const Loader *loader, const Loaded *file, const char *name) {
  const Binary *binary = file->binary;
  Strings folders = {0}, paths = {0};
  if (strchr(name, '/')) {
    PUSH(paths, substitute(name, "ORIGIN", origin_of(binary)));
    return paths;
  }
  for (const Loaded *user = file; user && !binary->dynamic.runpath; user = user->loader)
    if (!user->binary->dynamic.runpath) add_folders(&folders, user->binary->dynamic.rpath, user->binary);
  add_all(&folders, loader->request->library_path);
  const char *variable = environment("LD_LIBRARY_PATH");
  if (variable)
    add_folders(&folders, replace_all(variable, ";", ":"), loader->process.files.items[0]->binary);
  add_folders(&folders, binary->dynamic.runpath, binary);
  EACH(folder, folders) PUSH(paths, path_in(*folder, name));
  folders = (Strings){0};
  add_folders(&folders, "/$LIB:/usr/$LIB", binary);
  // -z nodefaultlib skips only those entries of the cache that lie under the default folders.
  Strings cached = cached_libraries(loader->cache, name);
  EACH(path, cached) {
    bool is_skipped = false;
    EACH(folder, folders)
      is_skipped |= binary->dynamic.no_default_folders && starts_with(*path, format("%s/", *folder));
    if (!is_skipped) PUSH(paths, *path);
  }
  if (!binary->dynamic.no_default_folders)
    EACH(folder, folders) PUSH(paths, path_in(*folder, name));
  return paths;
}

static const char *inode_of(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0) return path;
  return format("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
}

// Without "..", and relative to the working directory if it lies below that.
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
                   .runtime = runtime_of(binary)};
  PUSH(loader->process.files, file);
  table_add(&loader->by_inode, inode_of(binary->path), file);
  if (binary->dynamic.soname) table_add(&loader->by_name, binary->dynamic.soname, file);
  return file;
}

// The loader passes over a library for another processor, and stops at any other bad file.
static Loaded *try_path(Loader *loader, Loaded *parent, const char *path) {
  if (!is_file(path) || access(path, R_OK) != 0) return NULL;
  Loaded *known = table_get(&loader->by_inode, inode_of(path));
  if (known) return known;
  Bytes bytes = map_file(path);
  if (file_kind(bytes) != KIND_ELF)
    fail("%s: is not a shared library, and %s needs it; build it again", path, parent->name);
  if (bytes.size >= sizeof(Elf64_Ehdr) &&
      (bytes.data[EI_CLASS] != ELFCLASS64 ||
       little_endian(bytes, offsetof(Elf64_Ehdr, e_machine), 2) != parent->binary->elf->header.e_machine))
    return NULL;
  return add_file(loader, read_binary(read_elf(path, bytes)), parent);
}

static Loaded *find_library(Loader *loader, Loaded *parent, const char *name) {
  Loaded *found = table_get(&loader->by_name, name);
  Strings paths = found ? (Strings){0} : candidate_paths(loader, parent, name);
  EACH(path, paths)
    if (!found) found = try_path(loader, parent, *path);
  // A library that is named on the command line needs no search path.
  EACH(plugin, loader->request->plugins) {
    const char *soname = (*plugin)->dynamic.soname;
    if (!found && same(name, soname ? soname : base_name((*plugin)->path)))
      found = add_file(loader, *plugin, parent);
  }
  if (found) table_add(&loader->by_name, name, found);
  return found;
}

static void add_to_scope(Files *scope, Loaded *file) {
  EACH(member, *scope)
    if (*member == file) return;
  PUSH(*scope, file);
}

// Loads `binary` and what it needs, breadth first. The new files see `global`, and then each other.
static Files open_file(Loader *loader, const Binary *binary, Loaded *opener, Files global) {
  Files *scope = NEW(Files), group = {0};
  EACH(file, global) PUSH(*scope, *file);
  PUSH(group, add_file(loader, binary, opener));
  for (size_t i = 0; i < group.count; i++) {
    Loaded *file = group.items[i];
    Strings unread = file->scope ? (Strings){0} : file->binary->dynamic.needed;
    EACH(name, unread) {
      Loaded *library = find_library(loader, file, *name);
      if (library)
        PUSH(file->needs, library);
      else
        PUSH(loader->process.missing, (MissingLibrary){*name, file});
    }
    if (!file->scope) file->scope = scope;
    add_to_scope(scope, file);
    EACH(library, file->needs) add_to_scope(&group, *library);
  }
  return *scope;
}

Process load_process(const LoadRequest *request) {
  Loader loader = {.request = request};
  if (access(LOADER_CACHE, R_OK) == 0) loader.cache = map_file(LOADER_CACHE);
  Files global = request->program ? open_file(&loader, request->program, NULL, (Files){0}) : (Files){0};
  Loaded *program = global.count ? global.items[0] : NULL;
  EACH(plugin, request->plugins) {
    size_t first = loader.process.files.count;
    Files scope = open_file(&loader, *plugin, program, global);
    if (first < loader.process.files.count) loader.process.files.items[first]->opened = true;
    if (!request->local) global = scope;
  }
  return loader.process;
}
