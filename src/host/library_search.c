#include "host/library_search.h"

#include "base/file.h"
#include "format/loader_cache.h"
#include <unistd.h>

static const char *processor_name(const Needer *owner) {
  return owner->file->header.e_machine == EM_X86_64 ? "x86_64" : "aarch64";
}

// A program's $ORIGIN is past symbolic links; a library's is the folder in which it was found.
static const char *origin_of(const Needer *owner) {
  const char *resolved = owner->dynamic->program ? real_path(owner->file->name) : NULL;
  return folder_of(resolved ? resolved : owner->file->name);
}

static const char *substitute(const char *text, const char *variable, const char *value) {
  return replace_all(replace_all(text, format("${%s}", variable), value), format("$%s", variable), value);
}

// An empty entry means the working directory. What $LIB means is each distribution's choice.
static void add_folders(Strings *folders, const char *list, const Needer *owner) {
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

// -z nodefaultlib skips the default folders, and those entries of the cache that lie under them.
static void add_system_paths(Strings *paths, const Needer *needer, const char *name) {
  Strings folders = {0};
  add_folders(&folders, "/$LIB:/usr/$LIB", needer);
  Strings cached =
      access(LOADER_CACHE, R_OK) == 0 ? cached_libraries(map_file(LOADER_CACHE), name) : (Strings){0};
  EACH(path, cached) {
    bool is_skipped =
        ANY(folder, folders, needer->dynamic->no_default_folders && starts_with(path, format("%s/", folder)));
    if (!is_skipped) PUSH(*paths, path);
  }
  if (!needer->dynamic->no_default_folders)
    EACH(folder, folders) PUSH(*paths, path_in(folder, name));
}

Strings library_candidates(const Needer *needer, const char *name, Strings more) {
  Strings folders = {0}, paths = {0};
  if (strchr(name, '/')) {
    PUSH(paths, substitute(name, "ORIGIN", origin_of(needer)));
    return paths;
  }
  const Needer *first = needer;
  for (;; first = first->loader) {
    if (!needer->dynamic->runpath && !first->dynamic->runpath)
      add_folders(&folders, first->dynamic->rpath, first);
    if (!first->loader) break;
  }
  add_all(&folders, more);
  const char *variable = environment("LD_LIBRARY_PATH");
  if (variable) add_folders(&folders, replace_all(variable, ";", ":"), first);
  add_folders(&folders, needer->dynamic->runpath, needer);
  EACH(folder, folders) PUSH(paths, path_in(folder, name));
  add_system_paths(&paths, needer, name);
  return paths;
}
