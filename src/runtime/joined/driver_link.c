#include "runtime/joined/driver_link.h"

#include "runtime/joined/between_loads.h"
#include "runtime/joined/cuda_calls.h"
#include "runtime/loaded_files.h"
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// An entry's place depends on its key alone, so the entries cannot grow past this number.
enum { CACHE_PLACES = 128, LOG_SIZE = 4096 };
enum { FATBIN_SIZE_AT = 8, FATBIN_HEADER = 16, FATBIN_ARCH_AT = 44 };

typedef struct {
  uint64_t key[2], size, checksum;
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

// A cubin may not load under an older driver, as on another machine with the same home folder.
static CacheHeading heading_for(JoinedModule *const *modules, size_t count) {
  unsigned char version[256] = {0};
  int file = open("/proc/driver/nvidia/version", O_RDONLY | O_CLOEXEC);
  ssize_t length = file < 0 ? 0 : read(file, version, sizeof version);
  if (file >= 0) close(file);
  CacheHeading heading = {.key = {checksum_of(version, length > 0 ? (size_t)length : 0), count}};
  for (size_t i = 0; i < count; i++)
    for (int half = 0; half < 2; half++)
      heading.key[half] = mixed(heading.key[half], modules[i]->digest[half]);
  return heading;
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

static bool find_entry(char path[PATH_MAX], const CacheHeading *heading) {
  if (!find_cache(path)) return false;
  snprintf(path + strlen(path), 64, "/%032x.cudasep1", (unsigned)(heading->key[0] % CACHE_PLACES));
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

unsigned char *cached_fatbin(JoinedModule *const *modules, size_t count) {
  CacheHeading wanted = heading_for(modules, count), found;
  char path[PATH_MAX];
  FILE *file = find_entry(path, &wanted) ? fopen(path, "re") : NULL;
  if (!file) return NULL;
  struct stat status;
  bool fits = fread(&found, sizeof found, 1, file) && !memcmp(found.key, wanted.key, sizeof found.key) &&
              !fstat(fileno(file), &status) && found.size == (uint64_t)status.st_size - sizeof found &&
              found.size > CUBIN_OFFSET;
  unsigned char *fatbin = fits ? carried_allocate(found.size, 1) : NULL;
  fits = fits && fread(fatbin, found.size, 1, file) && checksum_of(fatbin, found.size) == found.checksum;
  fclose(file);
  if (!fits) carried_free(fatbin);
  return fits ? fatbin : NULL;
}

static void add_to_cache(JoinedModule *const *modules, size_t count, DriverLink link) {
  CacheHeading heading = heading_for(modules, count);
  heading.size = link.size;
  heading.checksum = checksum_of(link.fatbin, link.size);
  char path[PATH_MAX], temporary[PATH_MAX + 16];
  if (!can_write_cache() || !find_entry(path, &heading)) return;
  snprintf(temporary, sizeof temporary, "%s.XXXXXX", path);
  int file = mkostemp(temporary, O_CLOEXEC);
  if (file < 0) return;
  bool is_whole = write(file, &heading, sizeof heading) == sizeof heading &&
                  write(file, link.fatbin, link.size) == (ssize_t)link.size;
  if (close(file) || !is_whole || rename(temporary, path)) unlink(temporary);
}

static size_t size_of_fatbin(const void *fatbin) {
  uint64_t size;
  memcpy(&size, (const char *)fatbin + FATBIN_SIZE_AT, sizeof size);
  return FATBIN_HEADER + size;
}

static uint32_t current_architecture(void) {
  enum { MAJOR = 75, MINOR = 76 };
  int device = 0, major = 0, minor = 0;
  RUNTIME(cudaGetDevice, int *)(&device);
  RUNTIME(cudaDeviceGetAttribute, int *, int, int)(&major, MAJOR, device);
  RUNTIME(cudaDeviceGetAttribute, int *, int, int)(&minor, MINOR, device);
  return (uint32_t)(10 * major + minor);
}

static DriverLink packed(const unsigned char *cubin, size_t size, uint64_t architecture) {
  enum { CUBIN_ENTRY = 0x01010002, ENTRY_SIZE = 64, ABI_VERSION_AT = 8, FOR_64_BIT_LINUX = 0x11 };
  uint64_t padded = (size + 7) / 8 * 8;
  const uint64_t header[CUBIN_OFFSET / 8] = {[0] = UINT64_C(0x00100001ba55ed50),
                                             [1] = ENTRY_SIZE + padded,
                                             [2] = CUBIN_ENTRY | (uint64_t)ENTRY_SIZE << 32,
                                             [3] = padded,
                                             [5] = cubin[ABI_VERSION_AT] | 1U << 16 | architecture << 32,
                                             [7] = FOR_64_BIT_LINUX};
  DriverLink link = {carried_allocate(CUBIN_OFFSET + padded, 1), CUBIN_OFFSET + padded, NULL};
  memcpy(link.fatbin, header, sizeof header);
  memcpy(link.fatbin + CUBIN_OFFSET, cubin, size);
  return link;
}

static DriverLink run_linker(JoinedModule *const *modules, size_t count, uint32_t architecture) {
  enum { ERROR_LOG = 5, ERROR_LOG_SIZE = 6, FATBIN_INPUT = 2 };
  char *log = carried_allocate(LOG_SIZE + 1, 1);
  int options[] = {ERROR_LOG, ERROR_LOG_SIZE};
  uintptr_t values[] = {(uintptr_t)log, LOG_SIZE};
  void *state = NULL, *cubin = NULL;
  size_t size = 0;
  int error = DRIVER(cuLinkCreate_v2, unsigned, int *, uintptr_t *, void **)(2, options, values, &state);
  for (size_t i = 0; !error && i < count; i++)
    error = DRIVER(cuLinkAddData_v2, void *, int, const void *, size_t, const char *, unsigned, void *,
                   void *)(state, FATBIN_INPUT, modules[i]->fatbin, size_of_fatbin(modules[i]->fatbin),
                           modules[i]->source, 0, NULL, NULL);
  if (!error) error = DRIVER(cuLinkComplete, void *, void **, size_t *)(state, &cubin, &size);
  DriverLink link = error || !cubin ? (DriverLink){.log = log} : packed(cubin, size, architecture);
  if (state) DRIVER(cuLinkDestroy, void *)(state);
  if (link.fatbin) carried_free(log);
  if (!link.fatbin && !*log) snprintf(log, LOG_SIZE, "CUDA error %d", error);
  return link;
}

typedef struct {
  JoinedModule *const *modules;
  size_t count;
  uint32_t architecture;
  DriverLink result;
} LinkJob;

static void run_link_job(void *context) {
  LinkJob *job = context;
  job->result = run_linker(job->modules, job->count, job->architecture);
}

DriverLink link_by_driver(JoinedModule *const *modules, size_t count) {
  uint32_t architecture = current_architecture();
  bool has_digests = true;
  for (size_t i = 0; i < count; i++) has_digests &= modules[i]->file->has_details;
  unsigned char *cached = has_digests ? cached_fatbin(modules, count) : NULL;
  if (cached && !memcmp(cached + FATBIN_ARCH_AT, &architecture, sizeof architecture))
    return (DriverLink){cached, size_of_fatbin(cached), NULL};
  carried_free(cached);
  LinkJob job = {.modules = modules, .count = count, .architecture = architecture};
  run_between_loads(run_link_job, &job);
  DriverLink link = job.result;
  if (link.fatbin && has_digests) add_to_cache(modules, count, link);
  return link;
}
