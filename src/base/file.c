#include "base/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TEXT_LIMIT = 64 << 20, MOST_MAPPINGS = 30000 };
enum { SMALLEST_MAPPING = 1 << 14 };   // a smaller file is read into the heap
enum { SMALLEST_TO_FORGET = 2 << 20 }; // for a smaller one, mapping its pages again costs more than they do

bool inputs_stay_unchanged;
static Bytes mappings[MOST_MAPPINGS]; // that map_file() has made
static size_t mapping_count;

static _Noreturn void fail_to_read(const char *path) {
  fail("%s: %s%s", path, strerror(errno), errno == ENOENT ? "; check the name, or build it first" : "");
}

static Bytes read_all(const char *path, int file, size_t size) {
  unsigned char *data = reallocate(NULL, size, 1);
  size_t done = 0;
  ssize_t got = 0;
  while (done < size && (got = read(file, data + done, size - done)) > 0) done += (size_t)got;
  close(file);
  if (got < 0) fail_to_read(path);
  return bytes_of(data, done);
}

static Bytes load_file(const char *path, bool may_map) {
  struct stat status;
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); // a pipe must not block the refusal
  if (file < 0 || fstat(file, &status) != 0) fail_to_read(path);
  if (!S_ISREG(status.st_mode)) {
    close(file);
    fail("%s: is not a regular file; name a file", path);
  }
  size_t size = (size_t)status.st_size;
  if (size < SMALLEST_MAPPING || !may_map) return read_all(path, file, size);
  void *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file, 0);
  close(file);
  if (data == MAP_FAILED) fail_to_read(path);
  return bytes_of(data, size);
}

// The kernel limits a process to some 65,000 mappings, and a link can have more inputs than that.
Bytes map_file(const char *path) {
  bool may_map = mapping_count < MOST_MAPPINGS;
  Bytes bytes = load_file(path, may_map);
  if (may_map && bytes.size >= SMALLEST_MAPPING) mappings[mapping_count++] = bytes;
  return bytes;
}

// Only pages of a mapped file can be given back. On the heap, MADV_DONTNEED would replace the contents with
// zeros.
void forget_pages(Bytes input) {
  size_t skipped = -(uintptr_t)input.data % (size_t)getpagesize();
  if (!inputs_stay_unchanged || input.size < SMALLEST_MAPPING || skipped >= input.size) return;
  for (size_t i = mapping_count; i--;) {
    uintptr_t offset = (uintptr_t)input.data - (uintptr_t)mappings[i].data;
    if (!bytes_hold(mappings[i], offset, input.size)) continue;
    if (mappings[i].size < SMALLEST_TO_FORGET) return;
    madvise((void *)(input.data + skipped), input.size - skipped, MADV_DONTNEED);
    return;
  }
}

Bytes borrow_file(const char *path) { return load_file(path, true); }

void return_file(Bytes bytes) {
  if (bytes.size < SMALLEST_MAPPING)
    release(bytes.data);
  else
    munmap((void *)bytes.data, bytes.size);
}

char *read_text(const char *path) {
  FILE *stream = fopen(path, "re");
  if (!stream) fail_to_read(path);
  char *text = NULL;
  size_t size = 0;
  for (size_t room = 1 << 12; !feof(stream) && !ferror(stream) && size <= TEXT_LIMIT; room *= 2) {
    text = reallocate(text, room + 1, 1);
    size += fread(text + size, 1, room - size, stream);
  }
  bool unreadable = ferror(stream) || !text;
  fclose(stream);
  if (unreadable) fail_to_read(path);
  if (size > TEXT_LIMIT) fail("%s: is larger than the limit of 64 MiB for text", path);
  if (memchr(text, 0, size)) fail("%s: is binary or UTF-16, where text is expected; save it as UTF-8", path);
  text[size] = 0;
  return starts_with(text, "\xef\xbb\xbf") ? text + 3 : text;
}

char *file_text(const char *path) { return text_of(map_file(path)); }

void fail_to_write(const char *path) {
  bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
  fail("cannot write %s: %s; %s", path, strerror(errno),
       full ? "make room there" : "check that its folder exists and is writable");
}

int create_file(const char *path) {
  int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (file < 0) fail_to_write(path);
  return file;
}

void write_file(const char *path, Bytes bytes) {
  FILE *stream = fdopen(create_file(path), "w");
  if (!stream || (bytes.size && fwrite(bytes.data, bytes.size, 1, stream) != 1) || fclose(stream) != 0)
    fail_to_write(path);
}

void overwrite_file(const char *path, uint64_t offset, Bytes bytes) {
  int file = open(path, O_WRONLY | O_CLOEXEC);
  if (file < 0 || pwrite(file, bytes.data, bytes.size, (off_t)offset) != (ssize_t)bytes.size ||
      close(file) != 0)
    fail_to_write(path);
}
