// cudasep new: starts a project from a template.
#include "cmd/verbs.h"

#include "base/file.h"
#include "base/scratch.h"
#include <sys/stat.h>

#define README "README.md"

static Strings entries_of(const char *folder) {
  Strings names;
  if (!list_folder(folder, &names))
    fail("%s: %s; name a folder that is new or empty", folder, strerror(errno));
  return FILTER(Strings, name, names, !same(name, ".git"));
}

static const char *readme_of(const char *name) { return path_in(path_in(templates_folder(), name), README); }

static Strings template_names(void) {
  Strings entries = entries_of(templates_folder()), names = {0};
  EACH(entry, entries)
    if (is_file(readme_of(entry))) PUSH(names, entry);
  return names;
}

void list_templates(void) {
  Strings names = template_names();
  int width = 0;
  EACH(name, names)
    if ((int)strlen(name) > width) width = (int)strlen(name);
  puts("Start a project with `cudasep new TEMPLATE DIR`. The templates:");
  EACH(name, names) {
    Strings lines = split(replace_all(read_text(readme_of(name)), "\r", ""), '\n');
    printf("  %-*s  %s\n", width, name, lines.count > 1 ? lines.items[1] : "");
  }
}

static void make_folder(const char *path) {
  if (mkdir(path, 0777) != 0) fail_to_write(path);
}

// It recurses as deep as the template.
static void copy_contents(const char *from, const char *to) {
  Strings names = entries_of(from);
  EACH(name, names) {
    const char *source = path_in(from, name), *copy = path_in(to, name);
    struct stat original, written;
    if (stat(source, &original) != 0) fail("%s: %s; run install.sh again", source, strerror(errno));
    if (!S_ISDIR(original.st_mode)) {
      write_file(copy, map_file(source));
      // A script becomes executable for those who may read it, so the umask still holds.
      if (original.st_mode & S_IXUSR && stat(copy, &written) == 0)
        chmod(copy, written.st_mode | (written.st_mode & 0444) >> 2);
    } else if (!MATCHES_ONE_OF(name, "build", "build-*", "__pycache__", "*.egg-info")) {
      make_folder(copy);
      copy_contents(source, copy);
    }
  }
}

void copy_template(const char *name, const char *destination) {
  Strings names = template_names();
  if (!contains(names, name)) fail("there is no template '%s'; choose one of: %s", name, join(names, ", "));
  while (destination[1] && ends_with(destination, "/"))
    destination = copy_text(destination, strlen(destination) - 1);
  struct stat status;
  bool exists = lstat(destination, &status) == 0;
  if (exists && entries_of(destination).count)
    fail("%s: is not empty; name a folder that is new or empty", destination);

  // An existing folder may be a shell's working directory, so it is filled and not replaced.
  const char *output = exists ? path_in(destination, README) : destination, *staged = stage_output(output);
  if (!exists) make_folder(staged);
  copy_contents(folder_of(readme_of(name)), exists ? folder_of(staged) : staged);
  publish_output(staged, output);
  printf("Created %s from the template %s. Its %s says how to build it.\n", destination, name, README);
}
