#include "runtime/joined/link_cache.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// An entry's place depends on its key alone, so the entries cannot grow past this number.
enum { CACHE_PLACES = 128 };

typedef struct {
  LinkKey key;
  uint64_t size, checksum;
} CacheHeading;

static uint64_t mixed(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
  return hash ^ hash >> 29;
}

static uint64_t checksum_of(const unsigned char *bytes, size_t size) {
  uint64_t sum = size, word;
  for (size_t at = 0; at + sizeof word <= size; at += sizeof word) {
    memcpy(&word, bytes + at, sizeof word);
    sum = mixed(sum, word);
  }
  return sum;
}

static uint64_t hash_of_drivers_version(void) {
  static uint64_t known;
  if (LOAD(known)) return LOAD(known);
  unsigned char version[256] = {0};
  int file = open("/proc/driver/nvidia/version", O_RDONLY | O_CLOEXEC);
  ssize_t length = file < 0 ? 0 : read(file, version, sizeof version);
  if (file >= 0) close(file);
  STORE(known, checksum_of(version, length > 0 ? (size_t)length : 0));
  return LOAD(known);
}

// A cubin may not load under an older driver, as on another machine with the same home folder.
LinkKey key_of_modules(JoinedModule *const *modules, size_t count) {
  LinkKey key = {{hash_of_drivers_version(), count}};
  for (size_t i = 0; i < count; i++)
    for (int half = 0; half < 2; half++) key.halves[half] = mixed(key.halves[half], modules[i]->digest[half]);
  return key;
}

void add_to_key(LinkKey *key, uint64_t word) {
  for (int half = 0; half < 2; half++) key->halves[half] = mixed(key->halves[half], word);
}

static bool is_set(const char *value) { return value && *value; }

static bool find_cache(char folder[PATH_MAX]) {
  const char *own = secure_getenv("CUDASEP_CACHE"), *caches = secure_getenv("XDG_CACHE_HOME"),
             *home = secure_getenv("HOME");
  const char *disabled = secure_getenv("CUDA_CACHE_DISABLE");
  if (is_set(disabled) && strcmp(disabled, "0") != 0) return false;
  int length = is_set(own)      ? snprintf(folder, PATH_MAX, "%s", own)
               : is_set(caches) ? snprintf(folder, PATH_MAX, "%s/cudasep", caches)
               : is_set(home)   ? snprintf(folder, PATH_MAX, "%s/.cache/cudasep", home)
                                : 0;
  return length > 0 && length < PATH_MAX - 64;
}

static bool find_entry(char path[PATH_MAX], LinkKey key) {
  if (!find_cache(path)) return false;
  snprintf(path + strlen(path), 64, "/%032x.cudasep1", (unsigned)(key.halves[0] % CACHE_PLACES));
  return true;
}

bool can_write_cache(void) {
  char folder[PATH_MAX];
  if (!find_cache(folder)) return false;
  for (char *slash = folder; (slash = strchr(slash + 1, '/'));) {
    *slash = 0;
    mkdir(folder, 0777);
    *slash = '/';
  }
  mkdir(folder, 0777);
  return access(folder, W_OK | X_OK) == 0;
}

unsigned char *read_link_cache(LinkKey key) {
  CacheHeading found;
  char path[PATH_MAX];
  FILE *file = find_entry(path, key) ? fopen(path, "re") : NULL;
  if (!file) return NULL;
  long file_size = fseek(file, 0, SEEK_END) ? 0 : ftell(file); // glibc 2.17 has no fstat to link to
  rewind(file);
  bool fits = fread(&found, sizeof found, 1, file) && !memcmp(&found.key, &key, sizeof key) &&
              found.size == (uint64_t)file_size - sizeof found && found.size;
  unsigned char *fatbin = fits ? carried_allocate(found.size, 1) : NULL;
  fits = fits && fread(fatbin, found.size, 1, file) && checksum_of(fatbin, found.size) == found.checksum;
  fclose(file);
  if (!fits) carried_free(fatbin);
  return fits ? fatbin : NULL;
}

void write_link_cache(LinkKey key, const void *entry, size_t size) {
  CacheHeading heading = {key, size, checksum_of(entry, size)};
  char path[PATH_MAX], temporary[PATH_MAX + 16];
  if (!can_write_cache() || !find_entry(path, key)) return;
  snprintf(temporary, sizeof temporary, "%s.XXXXXX", path);
  int file = mkostemp(temporary, O_CLOEXEC);
  if (file < 0) return;
  bool is_whole =
      write(file, &heading, sizeof heading) == sizeof heading && write(file, entry, size) == (ssize_t)size;
  if (close(file) || !is_whole || rename(temporary, path)) unlink(temporary);
}
