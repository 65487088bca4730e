// Compiled into users' libraries. Only constructors and destructors change a family's list, and the loader
// runs those one at a time, so an upload takes no lock.
#include "runtime/follower.h"

#include "runtime/loaded_files.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { DEVICE_TO_DEVICE = 3, MOST_DEVICES = 64 };

#define RUNTIME_CALL __attribute__((weak, visibility("default")))
#define ONE_FOR_THE_FILE __attribute__((weak, visibility("hidden")))

// NOLINTBEGIN(bugprone-reserved-identifier)
RUNTIME_CALL void __cudaRegisterVar(void **image, char *shadow, char *address, const char *name,
                                    int is_extern, size_t size, int is_constant, int is_global);
RUNTIME_CALL int cudaMemcpyToSymbol(const void *, const void *, size_t, size_t, int);
RUNTIME_CALL int cudaMemcpyToSymbol_ptds(const void *, const void *, size_t, size_t, int);
RUNTIME_CALL int cudaMemcpyToSymbolAsync(const void *, const void *, size_t, size_t, int, void *);
RUNTIME_CALL int cudaMemcpyToSymbolAsync_ptsz(const void *, const void *, size_t, size_t, int, void *);
RUNTIME_CALL int cudaGetSymbolAddress(void **address, const void *shadow);
RUNTIME_CALL int cudaGetDevice(int *device);
RUNTIME_CALL int cudaSetDevice(int device);
RUNTIME_CALL int cudaDeviceSynchronize(void);
RUNTIME_CALL int cudaPeekAtLastError(void);
RUNTIME_CALL int cudaGetLastError(void);

// A file may hold several device links, each with this code and a table of its own.
ONE_FOR_THE_FILE Copy *__cudasep_copies_of_file1;
// NOLINTBEGIN(bugprone-macro-parentheses): a name
#define EACH_IN_FILE(copy) for (Copy *copy = __cudasep_copies_of_file1; copy; copy = copy->next_in_file)
// NOLINTEND(bugprone-macro-parentheses)

static int upload_here(const void *shadow, const Upload *it) {
  switch (it->kind) {
  case UPLOAD_NOW:
    return cudaMemcpyToSymbol(shadow, it->source, it->size, it->offset, it->direction);
  case UPLOAD_NOW_PER_THREAD:
    return cudaMemcpyToSymbol_ptds(shadow, it->source, it->size, it->offset, it->direction);
  case UPLOAD_IN_STREAM:
    return cudaMemcpyToSymbolAsync(shadow, it->source, it->size, it->offset, it->direction, it->stream);
  default:
    return cudaMemcpyToSymbolAsync_ptsz(shadow, it->source, it->size, it->offset, it->direction, it->stream);
  }
}

// A copy may have been dropped as unused, or have no code for this GPU. That is no error of its library's.
static int locate_here(void **address, const void *shadow) {
  int earlier = cudaPeekAtLastError(), error = cudaGetSymbolAddress(address, shadow);
  if (error && !earlier) cudaGetLastError();
  return error;
}

static const Runtime own_runtime = {locate_here, upload_here};

static int current_device(void) {
  int device = 0;
  cudaGetDevice(&device);
  return device;
}

static uint64_t bit_for(int device) { return UINT64_C(1) << device % MOST_DEVICES; }

// A function that the sibling has too belongs to their common code, and says nothing of this library.
static int has_own_namer(const Copy *copy, const Copy *sibling, uint64_t kind) {
  for (const uint64_t *own = copy->namers; *own; own++) {
    const uint64_t *theirs = sibling->namers;
    while (*theirs && (*theirs | SURE_SETTER) != (*own | SURE_SETTER)) theirs++;
    if (!*theirs && (*own & kind) == kind) return 1;
  }
  return 0;
}

// Libraries that cannot see each other share only the flag, so this one must be one that tests it.
static int keeps_apart(const Copy *copy, const Copy *sibling) {
  return (copy->anchor != sibling->anchor || copy->is_hidden || sibling->is_hidden) &&
         has_own_namer(sibling, copy, 0) && !has_own_namer(copy, sibling, 0);
}

static int follows(const Copy *copy, const Copy *sibling, uint64_t device) {
  return copy->follows && copy->shadow && copy->shadow != sibling->shadow && copy->size == sibling->size &&
         !(LOAD(copy->own_devices) & device) && !has_own_namer(copy, sibling, SURE_SETTER) &&
         !keeps_apart(copy, sibling);
}

// The same call for each follower, so it has the same place in its stream, or in a graph that is being
// captured.
static int pass_on(Copy *copy, const Upload *upload, uint64_t device) {
  Family *family = copy->family;
  int error = 0;
  void *address;
  __atomic_fetch_add(&family->visitors, 1, __ATOMIC_SEQ_CST);
  __atomic_fetch_or(&copy->uploaded_devices, device, __ATOMIC_SEQ_CST);
  STORE(copy->latest_upload, __atomic_add_fetch(&family->uploads, 1, __ATOMIC_SEQ_CST));
  for (Copy *other = LOAD(family->first); other && !error; other = LOAD(other->next_sibling))
    if (follows(other, copy, device) && !other->runtime->locate(&address, other->shadow))
      error = other->runtime->upload(other->shadow, upload);
  __atomic_fetch_sub(&family->visitors, 1, __ATOMIC_SEQ_CST);
  if (error)
    fprintf(stderr,
            "cudasep: the upload of %s could not be repeated for another library that holds it (CUDA error "
            "%d); if each is to set its own, link with --cudasep-own for it\n",
            copy->name, error);
  return error;
}

// With no `upload`, the library has taken the copy's address, and may write there at any time.
static int take_as_own(const void *shadow, const Upload *upload) {
  int error = 0;
  EACH_IN_FILE(copy) {
    if (copy->shadow != shadow || error) continue;
    uint64_t device = bit_for(current_device());
    __atomic_fetch_or(&copy->own_devices, device, __ATOMIC_SEQ_CST);
    if (upload && copy->family) error = pass_on(copy, upload, device);
  }
  return error;
}

static int upload_everywhere(const void *shadow, Upload upload) {
  int error = upload_here(shadow, &upload);
  return error ? error : take_as_own(shadow, &upload);
}

#define FOLLOWER(name) __cudasep_follower1_##name

ONE_FOR_THE_FILE int FOLLOWER(cudaMemcpyToSymbol)(const void *shadow, const void *source, size_t size,
                                                  size_t offset, int direction) {
  return upload_everywhere(shadow, (Upload){UPLOAD_NOW, source, size, offset, direction, NULL});
}

ONE_FOR_THE_FILE int FOLLOWER(cudaMemcpyToSymbol_ptds)(const void *shadow, const void *source, size_t size,
                                                       size_t offset, int direction) {
  return upload_everywhere(shadow, (Upload){UPLOAD_NOW_PER_THREAD, source, size, offset, direction, NULL});
}

ONE_FOR_THE_FILE int FOLLOWER(cudaMemcpyToSymbolAsync)(const void *shadow, const void *source, size_t size,
                                                       size_t offset, int direction, void *stream) {
  return upload_everywhere(shadow, (Upload){UPLOAD_IN_STREAM, source, size, offset, direction, stream});
}

ONE_FOR_THE_FILE int FOLLOWER(cudaMemcpyToSymbolAsync_ptsz)(const void *shadow, const void *source,
                                                            size_t size, size_t offset, int direction,
                                                            void *stream) {
  return upload_everywhere(shadow,
                           (Upload){UPLOAD_IN_STREAM_PER_THREAD, source, size, offset, direction, stream});
}

ONE_FOR_THE_FILE int FOLLOWER(cudaGetSymbolAddress)(void **address, const void *shadow) {
  int error = cudaGetSymbolAddress(address, shadow);
  return error ? error : take_as_own(shadow, NULL);
}

ONE_FOR_THE_FILE void FOLLOWER(__cudaRegisterVar)(void **image, char *shadow, char *address, const char *name,
                                                  int is_extern, size_t size, int is_constant,
                                                  int is_global) {
  __cudaRegisterVar(image, shadow, address, name, is_extern, size, is_constant, is_global);
  EACH_IN_FILE(copy) {
    if (is_extern || strcmp(copy->name, name) != 0) continue;
    copy->size = size;
    copy->shadow = shadow;
  }
}
// NOLINTEND(bugprone-reserved-identifier)

static const Copy *latest_to_upload(const Copy *copy, uint64_t device) {
  const Copy *latest = NULL;
  for (const Copy *other = copy->family->first; other; other = other->next_sibling)
    if (LOAD(other->uploaded_devices) & device && follows(copy, other, device) &&
        (!latest || LOAD(other->latest_upload) > LOAD(latest->latest_upload)))
      latest = other;
  return latest;
}

// For a library that is loaded after a sibling has uploaded. That upload may still be in a stream.
static void catch_up(const Copy *copy, int device) {
  const Copy *sibling = latest_to_upload(copy, bit_for(device));
  if (!sibling) return;
  int before = current_device();
  if (before != device) cudaSetDevice(device);
  void *from, *to;
  if (!sibling->runtime->locate(&from, sibling->shadow) && !locate_here(&to, copy->shadow) &&
      (cudaDeviceSynchronize() || cudaMemcpyToSymbol(copy->shadow, from, copy->size, 0, DEVICE_TO_DEVICE) ||
       cudaDeviceSynchronize()))
    fprintf(stderr,
            "cudasep: %s could not be copied from the library that uploaded it; open this library before "
            "that upload, or while no stream is being captured\n",
            copy->name);
  if (before != device) cudaSetDevice(before);
}

static int find_family(struct dl_phdr_info *file, size_t size, void *context) {
  (void)size;
  Copy *copy = context;
  Family **anchor = exported_by(file, copy->anchor_name);
  if (anchor && *anchor) copy->family = *anchor;
  return copy->family != NULL;
}

// Anchors lie in files, which may be closed in any order, so the family lies on the heap.
static void join_family(Copy *copy) {
  copy->family = *copy->anchor;
  if (!copy->family && copy->crosses_scopes) dl_iterate_phdr(find_family, copy);
  if (!copy->family) copy->family = CREATE(Family);
  *copy->anchor = copy->family;
  copy->next_sibling = copy->family->first;
  STORE(copy->family->first, copy);
}

static pid_t loading_process;

static void leave_families(void) {
  for (Copy *copy = COPIES; copy->name; copy++) {
    Family *family = copy->family;
    Copy **link = &family->first;
    while (*link != copy) link = &(*link)->next_sibling;
    STORE(*link, copy->next_sibling);
    // After a fork, the threads that were visiting are gone.
    while (LOAD(family->visitors) && getpid() == loading_process)
      nanosleep(&(struct timespec){0, 100000}, NULL);
  }
}

#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Wunknown-warning-option"
#pragma GCC diagnostic ignored "-Wprio-ctor-dtor"

// Modules register at priority 100, and programs' own constructors start at 101.
__attribute__((constructor(99))) static void list_copies(void) {
  for (Copy *copy = COPIES; copy->name; copy++) {
    copy->runtime = &own_runtime;
    copy->next_in_file = __cudasep_copies_of_file1;
    __cudasep_copies_of_file1 = copy;
  }
}

__attribute__((constructor(101))) static void join_families(void) {
  loading_process = getpid();
  for (Copy *copy = COPIES; copy->name; copy++) {
    join_family(copy);
    for (int device = 0; LOAD(copy->family->uploads) && device < MOST_DEVICES; device++)
      catch_up(copy, device);
  }
  atexit(leave_families); // so it runs before the image is unregistered
}
