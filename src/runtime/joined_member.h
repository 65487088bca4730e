// What each joined file does for itself: it takes its modules' calls, finds the leader, and tells it of the
// first use of device code. The generated part of the stub defines `cudasep_member`.
#pragma once
#include "runtime/joined_leader.h"
#include <dlfcn.h>

DEFINE_NOTE(1, cudasep_member);

static inline void join_module(unsigned slot, Callback callback) {
  JoinedMember *member = &cudasep_member;
  if (member->callbacks[slot]) return;
  member->callbacks[slot] = callback;
  if (++member->arrived == member->callers && member->started && member->leader) member->leader->settle();
}

typedef struct {
  const Leader *leader;
  const char *own_name, *stranger;
  bool is_stranger, has_known_note;
} LeaderSearch;

static void note_leader(const struct dl_phdr_info *file, unsigned type, void *target, void *context) {
  LeaderSearch *search = context;
  const JoinedMember *member = target;
  search->is_stranger |= type > STORED_IMAGE_NOTE;
  search->has_known_note |= type <= STORED_IMAGE_NOTE;
  if (member == &cudasep_member) search->own_name = file->dlpi_name;
  if (type == MEMBER_NOTE && member->leader && belongs_with_this_file(member))
    search->leader = member->leader;
}

static int find_leader(struct dl_phdr_info *file, size_t size, void *context) {
  (void)size;
  LeaderSearch *search = context;
  search->is_stranger = search->has_known_note = false;
  visit_notes(file, note_leader, search);
  if (search->is_stranger && !search->has_known_note) search->stranger = name_of(file);
  return 0;
}

static Dl_info file_of(const void *address) {
  Dl_info file = {.dli_fname = ""};
  dladdr(address, &file);
  return file;
}

// 100 is ahead of every priority that programs may use.
__attribute__((constructor(100))) static void start_member(void) {
  Dl_info own = file_of(&cudasep_member);
  if (file_of((const void *)cudasep_member.runtime).dli_fbase == own.dli_fbase) {
    fprintf(stderr,
            "cudasep: %s is joined and has a static CUDA runtime, so its kernels cannot run; link it with "
            "the shared one (-cudart shared)\n",
            own.dli_fname);
    return;
  }
  LeaderSearch search = {.own_name = ""};
  dl_iterate_phdr(find_leader, &search);
  if (search.stranger)
    fprintf(stderr, "cudasep: %s cannot join %s, which a newer cudasep linked; link both with that one\n",
            own.dli_fname, search.stranger);
  // The image holds this file's code and addresses, so dlclose must leave it in place.
  if (*search.own_name) dlopen(search.own_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  if (!search.leader) pthread_atfork(lock_set, unlock_set, unlock_set);
  (search.leader ? search.leader : &own_leader)->settle();
  cudasep_member.started = 1;
}

// The runtime's calls take integers, pointers and small structures of those, and none more than this. So one
// signature passes on the registers and the stack of each.
#define CALL_PARAMETERS                                                                                      \
  long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l
#define CALL_ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l
typedef long (*RuntimeCall)(CALL_PARAMETERS);

// A preloaded tool's function comes first, but not that of a second runtime.
static void *runtime_function(const char *name) {
  void *function = dlsym(RTLD_DEFAULT, name);
  Dl_info found = file_of(function), runtime = file_of((const void *)cudasep_member.runtime);
  if (strstr(found.dli_fname, "libcudart") && strstr(runtime.dli_fname, "libcudart") &&
      found.dli_fbase != runtime.dli_fbase)
    function = dlsym(dlopen(runtime.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
  if (function) return function;
  fprintf(stderr, "cudasep: the CUDA runtime has no %s; use the runtime of the toolkit that compiled this\n",
          name);
  abort();
}

static inline void *before_use(void **cache, const char *name) {
  if (cudasep_member.leader) cudasep_member.leader->use();
  if (__atomic_load_n(&cudasep_member.complaint, __ATOMIC_RELAXED)) {
    const char *complaint = __atomic_exchange_n(&cudasep_member.complaint, NULL, __ATOMIC_ACQUIRE);
    if (complaint) fputs(complaint, stderr);
  }
  void *function = __atomic_load_n(cache, __ATOMIC_RELAXED);
  if (!function) __atomic_store_n(cache, function = runtime_function(name), __ATOMIC_RELAXED);
  return function;
}

// Takes this file's calls of a runtime function that is given a kernel or a variable.
#define FORWARD(name)                                                                                        \
  __attribute__((weak, visibility("hidden"), no_sanitize_address)) long name(CALL_PARAMETERS) {              \
    static void *function;                                                                                   \
    return ((RuntimeCall)before_use(&function, #name))(CALL_ARGUMENTS);                                      \
  }

__attribute__((weak, visibility("hidden"))) char
__cudaInitModule(void **handle) { // NOLINT(bugprone-reserved-identifier)
  (void)handle;
  static void *function;
  char (*initialize_module)(void **) = (char (*)(void **))before_use(&function, "__cudaInitModule");
  return (char)(cudasep_member.leader && cudasep_member.leader->initialize_managed(initialize_module));
}
