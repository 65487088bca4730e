#include "base/scratch.h"

#include "base/file.h"
#include "base/interrupt.h"
#include <ftw.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

// Not from allocate(): these outlive release_memory().
static char folders[8][PATH_MAX];
static size_t folder_count;
static char scratch[PATH_MAX];
static char unfinished[PATH_MAX], former[PATH_MAX]; // an output that is written in place, and its old file

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
  (void)status, (void)type, (void)walk;
  remove(path);
  return 0;
}

// Tries several times, because the children of an interrupted compiler may still be creating files there.
static void remove_folder(const char *folder) {
  for (int tries = 0; tries < 20 && is_special(folder); tries++)
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void remove_temporary_files(void) {
  if (*unfinished && rename(former, unfinished) != 0) unlink(unfinished);
  *unfinished = 0;
  while (folder_count) remove_folder(folders[--folder_count]);
}

// Runs at exit. Some tools fail without a message when the disk is full, so that cause is named here.
static void clean_up(int status, void *unused) {
  (void)unused;
  struct statvfs disk;
  if (status && *scratch && statvfs(scratch, &disk) == 0 && disk.f_blocks &&
      disk.f_bavail * disk.f_frsize < 1 << 20)
    note("the folder for temporary files, %s, is full; make room there, or set TMPDIR to another",
         folder_of(scratch));
  remove_temporary_files();
}

void clean_up_at_exit(void) {
  static bool registered;
  defer_interrupts();
  if (!registered) registered = on_exit(clean_up, NULL) == 0;
}

static const char *temporary_folder(const char *parent, const char *blamed) {
  clean_up_at_exit();
  errno = EMFILE;
  if (folder_count == LENGTH(folders)) fail_to_write(blamed);
  char *folder = folders[folder_count];
  snprintf(folder, PATH_MAX, "%s", as_operand(path_in(parent, ".cudasep-XXXXXX")));
  if (!mkdtemp(folder)) fail_to_write(blamed);
  folder_count++;
  return folder;
}

// As for gcc, a TMPDIR that cannot be used gives way to /tmp.
const char *scratch_folder(void) {
  if (!*scratch) {
    const char *chosen = environment("TMPDIR");
    const char *parent =
        chosen && is_plain_name(chosen) && access(chosen, W_OK | X_OK) == 0 ? chosen : "/tmp";
    snprintf(scratch, sizeof scratch, "%s", temporary_folder(parent, format("in %s (TMPDIR)", parent)));
  }
  return scratch;
}

const char *scratch_path(const char *name) {
  static unsigned serial;
  return format("%s/%u-%s", scratch_folder(), ++serial, name);
}

const char *scratch_file(const char *name, Bytes contents) {
  const char *path = scratch_path(name);
  write_file(path, contents);
  return path;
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

const char *stage_in_place(const char *output) {
  if (is_special(output)) return stage_output(output);
  if (same(unfinished, output)) return output; // it is staged already, by an earlier run of the linker
  snprintf(former, sizeof former, "%s", stage_output(output));
  if (rename(output, former) != 0 && errno != ENOENT) fail_to_write(output);
  snprintf(unfinished, sizeof unfinished, "%s", output);
  return output;
}

Strings files_beside(const char *staged) {
  Strings names;
  list_folder(folder_of(staged), &names);
  return FILTER(Strings, name, names, !same(name, base_name(staged)));
}

void publish_output(const char *staged, const char *output) {
  exit_if_interrupted();
  if (access(staged, F_OK) != 0) return; // as with ld --version
  if (same(unfinished, output)) *unfinished = 0;
  if (staged == output) return;
  if (is_special(output)) { // /dev/null must be written to, not replaced
    write_file(output, map_file(staged));
    return;
  }
  if (rename(staged, output) != 0) fail_to_write(output);
  const char *stage = folder_of(staged);
  EACH(name, files_beside(staged)) rename(path_in(stage, name), path_in(folder_of(output), name));
  if (same(stage, folders[folder_count - 1])) remove_folder(folders[--folder_count]);
}
