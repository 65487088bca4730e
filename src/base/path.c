#include "base/path.h"

#include "base/text.h"
#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const char *base_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

const char *folder_of(const char *path) {
  const char *slash = strrchr(path, '/');
  if (!slash) return ".";
  return slash == path ? "/" : copy_text(path, (size_t)(slash - path));
}

const char *without_suffix(const char *path) {
  const char *dot = strrchr(base_name(path), '.');
  return dot ? copy_text(path, (size_t)(dot - path)) : path;
}

const char *path_in(const char *folder, const char *path) {
  return *path == '/' ? path : format("%s%s%s", folder, ends_with(folder, "/") ? "" : "/", path);
}

const char *as_operand(const char *path) { return *path == '-' || *path == '@' ? path_in(".", path) : path; }

bool is_plain_name(const char *name) { return *name != '-' && !strpbrk(name, "$`\"'\\,\n"); }

bool is_file(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool is_special(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

uint64_t file_size(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
}

const char *file_identity(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 ? format("%jx:%jx", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino)
                                  : NULL;
}

bool is_same_file(const char *a, const char *b) {
  const char *first = file_identity(a), *second = file_identity(b);
  return first && second && same(first, second);
}

const char *real_path(const char *path) {
  char resolved[PATH_MAX];
  return realpath(path, resolved) ? copy_of_text(resolved) : NULL;
}

const char *find_file(Strings folders, const char *name) {
  EACH(folder, folders) {
    const char *path = path_in(folder, name);
    if (is_file(path)) return path;
  }
  return NULL;
}

bool list_folder(const char *folder, Strings *names) {
  struct dirent **entries = NULL;
  int count = scandir(folder, &entries, NULL, alphasort);
  *names = (Strings){0};
  for (int i = 0; i < count; i++) {
    if (!IS_ONE_OF(entries[i]->d_name, ".", "..")) PUSH(*names, copy_of_text(entries[i]->d_name));
    free(entries[i]);
  }
  free((void *)entries);
  return count >= 0;
}

Strings places_on_path(const char *program) {
  if (strchr(program, '/')) return STRINGS(program);
  return MAP(Strings, folder, split(environment_or("PATH", ""), ':'), path_in(folder, program));
}

const char *own_path(void) {
  const char *path = real_path("/proc/self/exe");
  if (!path) fail("cannot find this program's own file: mount /proc");
  return path;
}
