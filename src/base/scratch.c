#include "base/scratch.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

// Not from allocate(): these outlive release_memory().
static char folders[8][PATH_MAX];
static size_t folder_count;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
  (void)status, (void)type, (void)walk;
  remove(path);
  return 0;
}

// A stopped compiler's own children may still be writing there.
static void remove_folder(const char *folder) {
  for (int tries = 0; tries < 20 && is_special(folder); tries++)
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void remove_temporary_files(void) {
  while (folder_count) remove_folder(folders[--folder_count]);
}

static const char *temporary_folder(const char *parent, const char *blamed) {
  static bool registered;
  defer_interrupts();
  if (!registered) registered = atexit(remove_temporary_files) == 0;
  errno = EMFILE;
  if (folder_count == LENGTH(folders)) fail_to_write(blamed);
  char *folder = folders[folder_count];
  snprintf(folder, PATH_MAX, "%s", as_operand(path_in(parent, ".cudasep-XXXXXX")));
  if (!mkdtemp(folder)) fail_to_write(blamed);
  folder_count++;
  return folder;
}

const char *scratch_folder(void) {
  static char folder[PATH_MAX];
  if (!*folder) {
    const char *chosen = environment("TMPDIR"), *parent = chosen && is_plain_name(chosen) ? chosen : "/tmp";
    snprintf(folder, sizeof folder, "%s", temporary_folder(parent, format("in %s (TMPDIR)", parent)));
  }
  return folder;
}

const char *scratch_path(const char *name) {
  static unsigned serial;
  return format("%s/%u-%s", scratch_folder(), ++serial, name);
}

const char *scratch_alias(const char *name) {
  const char *folder = scratch_path("d");
  if (mkdir(folder, 0700) != 0) fail_to_write(folder);
  return path_in(folder, name);
}

const char *stage_output(const char *output) {
  struct stat status;
  if (stat(output, &status) == 0 && S_ISDIR(status.st_mode))
    fail("%s: is a folder; name a file as the output", output);
  if (is_special(output)) return scratch_alias(base_name(output));
  return path_in(temporary_folder(folder_of(output), output), base_name(output));
}

void publish_output(const char *staged, const char *output) {
  exit_if_interrupted();
  if (is_special(output)) { // /dev/null must be written to, not replaced
    write_file(output, map_file(staged));
    return;
  }
  if (rename(staged, output) != 0) fail_to_write(output);
  const char *stage = folder_of(staged);
  DIR *listing = opendir(stage);
  for (const struct dirent *entry; listing && (entry = readdir(listing));)
    if (!IS_ONE_OF(entry->d_name, ".", ".."))
      rename(path_in(stage, entry->d_name), path_in(folder_of(output), entry->d_name));
  if (listing) closedir(listing);
  if (same(stage, folders[folder_count - 1])) remove_folder(folders[--folder_count]);
}
