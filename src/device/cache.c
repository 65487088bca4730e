#include "device/cache.h"

#include "base/file.h"
#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define SUFFIX ".cudasep1"
enum { ABANDONED_AFTER = 3600 }; // seconds, for a file that is being written

typedef struct {
  Digest key, contents;
} Header;

const char *cache_folder(void) {
  if (environment("CUDASEP_CACHE")) return environment("CUDASEP_CACHE");
  if (environment("XDG_CACHE_HOME")) return path_in(environment("XDG_CACHE_HOME"), "cudasep");
  return environment("HOME") ? path_in(environment("HOME"), ".cache/cudasep") : NULL;
}

uint64_t cache_limit(void) {
  const char *setting = environment_or("CUDASEP_CACHE_SIZE", "5G"), *units = "KMGT";
  char *unit;
  double size = strtod(setting, &unit);
  const char *known = *unit ? strchr(units, toupper((unsigned char)*unit)) : NULL;
  if (unit == setting || !(size >= 0 && size < 1e15) ||
      (*unit && !(known && IS_ONE_OF(unit + 1, "", "B", "iB"))))
    fail("CUDASEP_CACHE_SIZE: '%s' is no size; write 500M or 20G, say", setting);
  for (const char *step = units; known && step <= known; step++) size *= 1024;
  return size < 1e18 ? (uint64_t)size : UINT64_MAX;
}

static const char *entry_path(Digest key) { return format("%s/%s" SUFFIX, cache_folder(), digest_name(key)); }

// The entry is read and not mapped: on a network file system, a mapping faults if another machine removes the
// file.
Bytes cached(Digest key) {
  int file = cache_folder() ? open(entry_path(key), O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
  if (file < 0) return (Bytes){0};
  struct stat status;
  bool is_plausible = fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= UINT32_MAX;
  size_t size = is_plausible ? (size_t)status.st_size : 0;
  size_t done = 0;
  unsigned char *data = allocate_large(size);
  for (ssize_t got; done < size && (got = read(file, data + done, size - done)) > 0;) done += (size_t)got;
  futimens(file, NULL); // trim_cache() goes by the time of the last use
  close(file);
  if (done <= sizeof(Header)) return (Bytes){0};
  Bytes contents = bytes_of(data + sizeof(Header), done - sizeof(Header));
  Header expected = {.key = key};
  digest_bytes(&expected.contents, contents);
  return memcmp(data, &expected, sizeof expected) == 0 ? contents : (Bytes){0};
}

static void make_folders(const char *path) {
  if (mkdir(path, 0777) == 0 || errno != ENOENT || same(folder_of(path), path)) return;
  make_folders(folder_of(path));
  mkdir(path, 0777);
}

static bool write_entry(const char *path, Digest key, Pieces contents) {
  size_t size = sizeof(Header);
  EACH_REF(piece, contents) size += piece->size;
  unsigned char *data = allocate_large(size), *end = data + sizeof(Header);
  EACH_REF(piece, contents)
    if (piece->size) end = mempcpy(end, piece->data, piece->size);
  Header header = {.key = key};
  digest_bytes(&header.contents, bytes_of(data + sizeof header, size - sizeof header));
  memcpy(data, &header, sizeof header);
  FILE *stream = fopen(path, "wxe");
  bool written = stream && fwrite(data, size, 1, stream) == 1;
  written = stream && fclose(stream) == 0 && written;
  release(data);
  return written;
}

void add_to_cache(Digest key, Pieces contents) {
  static bool unusable;
  if (unusable || !cache_folder()) return;
  make_folders(cache_folder());
  uint64_t unique = 0; // process ids can collide when machines share the cache
  getentropy(&unique, sizeof unique);
  const char *path = entry_path(key), *partial = format("%s.%jx", path, (uintmax_t)unique);
  if (write_entry(partial, key, contents) && rename(partial, path) == 0) return;
  warn("cannot write to the cache in %s: %s; the build goes on without, and CUDASEP_CACHE can name another "
       "folder",
       cache_folder(), strerror(errno));
  unusable = true;
  remove(partial);
}

void cache_bytes(Digest key, Bytes contents) { add_to_cache(key, (Pieces){&contents, 1, 0}); }

bool restore_from_cache(Digest key, const char *path) {
  Bytes contents = cached(key);
  if (contents.size) write_file(path, contents);
  return contents.size;
}

typedef struct {
  const char *path;
  struct stat status;
} Entry;

static int newest_first(const void *a, const void *b) {
  struct timespec x = ((const Entry *)a)->status.st_mtim, y = ((const Entry *)b)->status.st_mtim;
  return x.tv_sec != y.tv_sec ? ORDER(y.tv_sec, x.tv_sec) : ORDER(y.tv_nsec, x.tv_nsec);
}

CacheUse trim_cache(uint64_t limit) {
  VECTOR(Entry) entries = {0};
  Strings names = {0};
  if (cache_folder()) list_folder(cache_folder(), &names);
  EACH(name, names) {
    Entry entry = {.path = path_in(cache_folder(), name)};
    if (!starts_with(name + strspn(name, "0123456789abcdef"), SUFFIX) ||
        lstat(entry.path, &entry.status) != 0)
      continue;
    if (ends_with(entry.path, SUFFIX))
      PUSH(entries, entry);
    else if (time(NULL) - entry.status.st_mtime > ABANDONED_AFTER)
      remove(entry.path);
  }

  SORT(entries, newest_first);
  CacheUse left = {0};
  uint64_t seen = 0;
  EACH_REF(entry, entries) {
    seen += (uint64_t)entry->status.st_size;
    if (seen > limit && (remove(entry->path) == 0 || errno == ENOENT)) continue;
    left.entries++;
    left.bytes += (uint64_t)entry->status.st_size;
  }
  return left;
}
