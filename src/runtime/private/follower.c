// Takes the runtime calls of a file's watched objects (device/watching.h), and tells its holders of them.
#define CUDASEP_STUB
#include "runtime/assembly.h"
#include "runtime/private/family.h"
#include <stdlib.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-suspicious-include): a piece is one object, in which these are static
#include "runtime/allocation.c"
#include "runtime/driver_calls.c"
#include "runtime/loaded_files.c"
#include "runtime/private/family.c"
#include "runtime/private/first_family.c"
// NOLINTEND(bugprone-suspicious-include)

// Before glibc 2.34 these are in libdl, which the CUDA runtime loads.
#pragma weak dlopen
#pragma weak dlsym
#pragma weak dlerror

#define RUNTIME_CALL __attribute__((weak, visibility("default")))
// A file may hold several device links, each with this code and a holder of its own.
#define ONE_FOR_THE_FILE __attribute__((weak, visibility("hidden")))
#define FROM_THE_LINK extern __attribute__((visibility("hidden")))

// NOLINTBEGIN(bugprone-reserved-identifier)
RUNTIME_CALL void __cudaRegisterVar(void **image, char *shadow, char *address, const char *name,
                                    int is_extern, size_t size, int is_constant, int is_global);
RUNTIME_CALL int cudaMemcpyToSymbol(const void *, const void *, size_t, size_t, int);
RUNTIME_CALL int cudaMemcpyToSymbol_ptds(const void *, const void *, size_t, size_t, int);
RUNTIME_CALL int cudaMemcpyToSymbolAsync(const void *, const void *, size_t, size_t, int, void *);
RUNTIME_CALL int cudaMemcpyToSymbolAsync_ptsz(const void *, const void *, size_t, size_t, int, void *);
RUNTIME_CALL int cudaGetSymbolAddress(void **address, const void *shadow);
RUNTIME_CALL int cudaGraphAddMemcpyNodeToSymbol(void *, void *, const void *, size_t, const void *,
                                                const void *, size_t, size_t, int);
RUNTIME_CALL int cudaGraphMemcpyNodeSetParamsToSymbol(void *, const void *, const void *, size_t, size_t,
                                                      int);
RUNTIME_CALL int cudaGraphExecMemcpyNodeSetParamsToSymbol(void *, void *, const void *, const void *, size_t,
                                                          size_t, int);
RUNTIME_CALL int cudaStreamCreateWithFlags(void **stream, unsigned flags);
RUNTIME_CALL int cudaStreamSynchronize(void *stream);
RUNTIME_CALL int cudaStreamDestroy(void *stream);
RUNTIME_CALL int cudaStreamIsCapturing(void *stream, int *status);
RUNTIME_CALL int cudaThreadExchangeStreamCaptureMode(int *mode);
RUNTIME_CALL int cudaGetDevice(int *device);
RUNTIME_CALL int cudaPeekAtLastError(void);
RUNTIME_CALL int cudaGetLastError(void);

FROM_THE_LINK const FollowingRecord cudasep_record;
FROM_THE_LINK Family *const cudasep_anchors[];
FROM_THE_LINK Membership cudasep_memory[];

ONE_FOR_THE_FILE Holder *__cudasep_holders1;
// NOLINTNEXTLINE(bugprone-macro-parentheses): a name
#define EACH_IN_FILE(holder) for (Holder *holder = __cudasep_holders1; holder; holder = holder->next_in_file)

// This file's runtime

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

// The lookup fails if nvlink dropped the variable, or there is no code for this GPU. The user's code did not
// make this call, so its error must not show up in cudaGetLastError().
static int locate_here(void **address, const void *shadow) {
  int earlier = cudaPeekAtLastError();
  int error = cudaGetSymbolAddress(address, shadow);
  if (error && !earlier) cudaGetLastError();
  return error;
}

static int fetch_here(const void *shadow, const void *device_memory, size_t size) {
  enum { NON_BLOCKING = 1, DEVICE_TO_DEVICE = 3 };
  void *stream = NULL;
  int error = cudaStreamCreateWithFlags(&stream, NON_BLOCKING);
  if (error) return error;
  error = cudaMemcpyToSymbolAsync(shadow, device_memory, size, 0, DEVICE_TO_DEVICE, stream);
  if (!error) error = cudaStreamSynchronize(stream);
  cudaStreamDestroy(stream);
  return error;
}

static bool is_captured_here(const Upload *upload) {
  void *const per_thread_stream = (void *)2; // NOLINT(performance-no-int-to-ptr)
  void *stream =
      upload->kind == UPLOAD_IN_STREAM_PER_THREAD && !upload->stream ? per_thread_stream : upload->stream;
  int status = 0;
  return stream && !cudaStreamIsCapturing(stream, &status) && status;
}

static int exchange_capture_mode_here(int *mode) { return cudaThreadExchangeStreamCaptureMode(mode); }

static int get_device_here(int *device) { return cudaGetDevice(device); }

// The watched calls

// The slot that has the shadow's variable, or the free one where it would go.
static uint32_t *place_of_shadow(const Holder *holder, const void *shadow) {
  uint32_t size = holder->record->variable_slots;
  uint32_t at = (uint32_t)((mix_hash(0, (uintptr_t)shadow) >> 32) * size >> 32);
  while (holder->by_shadow[at] && holder->copies[holder->by_shadow[at] - 1].shadow != shadow)
    at = at + 1 < size ? at + 1 : 0;
  return &holder->by_shadow[at];
}

static __attribute__((used)) void cudasep_before_use(void) {
  EACH_IN_FILE(holder) catch_up_with_family(holder);
}

// The hook that watched calls jump to (device/jumps.h). It saves the call's arguments, runs
// cudasep_before_use(), and continues at the address in r10 or x17. None of those calls has a floating-point
// argument.
#ifdef __x86_64__
#define BEFORE_USE_CODE                                                                                      \
  "push %rdi\npush %rsi\npush %rdx\npush %rcx\npush %r8\npush %r9\npush %r10\n.cfi_adjust_cfa_offset 56\n"   \
  "call cudasep_before_use\n"                                                                                \
  "pop %r10\npop %r9\npop %r8\npop %rcx\npop %rdx\npop %rsi\npop %rdi\n.cfi_adjust_cfa_offset -56\njmp "     \
  "*%r10\n"
#else
#define BEFORE_USE_CODE                                                                                      \
  "stp x17, x30, [sp, -80]!\n.cfi_def_cfa_offset 80\n.cfi_offset 30, -72\n"                                  \
  "stp x0, x1, [sp, 16]\nstp x2, x3, [sp, 32]\nstp x4, x5, [sp, 48]\nstp x6, x7, [sp, 64]\nbl "              \
  "cudasep_before_use\n"                                                                                     \
  "ldp x0, x1, [sp, 16]\nldp x2, x3, [sp, 32]\nldp x4, x5, [sp, 48]\nldp x6, x7, [sp, 64]\n"                 \
  "ldp x17, x30, [sp], 80\n.cfi_def_cfa_offset 0\n.cfi_restore 30\nbr x17\n"
#endif
__asm__(".weak __cudasep_before_use1\n.hidden __cudasep_before_use1\n" ASSEMBLY_FUNCTION(
    "__cudasep_before_use1", LANDING_PAD BEFORE_USE_CODE));

static int upload_everywhere(const void *shadow, Upload upload) {
  cudasep_before_use();
  int error = upload_here(shadow, &upload);
  EACH_IN_FILE(holder) {
    uint32_t variable = error ? 0 : *place_of_shadow(holder, shadow);
    if (variable) error = pass_on(holder, variable - 1, &upload);
  }
  return error;
}

// The library now has the copy's address, or a graph node for it, and may write there at any time.
static int keep_apart(const void *shadow, int error) {
  EACH_IN_FILE(holder) {
    uint32_t variable = error ? 0 : *place_of_shadow(holder, shadow);
    if (!variable) continue;
    uint64_t *stamp = &state_in(holder, context_in_use())->stamps[variable - 1];
    if (LOAD(*stamp) == STAMP_FOLLOWING) STORE(*stamp, STAMP_APART);
    pass_on_to_first_family(holder, variable - 1, NULL);
  }
  return error;
}

#define FOLLOWER(name) ONE_FOR_THE_FILE int __cudasep_follower1_##name

FOLLOWER(cudaMemcpyToSymbol)
(const void *shadow, const void *source, size_t size, size_t offset, int direction) {
  return upload_everywhere(shadow, (Upload){UPLOAD_NOW, source, size, offset, direction, NULL});
}

FOLLOWER(cudaMemcpyToSymbol_ptds)
(const void *shadow, const void *source, size_t size, size_t offset, int direction) {
  return upload_everywhere(shadow, (Upload){UPLOAD_NOW_PER_THREAD, source, size, offset, direction, NULL});
}

FOLLOWER(cudaMemcpyToSymbolAsync)
(const void *shadow, const void *source, size_t size, size_t offset, int direction, void *stream) {
  return upload_everywhere(shadow, (Upload){UPLOAD_IN_STREAM, source, size, offset, direction, stream});
}

FOLLOWER(cudaMemcpyToSymbolAsync_ptsz)
(const void *shadow, const void *source, size_t size, size_t offset, int direction, void *stream) {
  return upload_everywhere(shadow,
                           (Upload){UPLOAD_IN_STREAM_PER_THREAD, source, size, offset, direction, stream});
}

FOLLOWER(cudaGetSymbolAddress)(void **address, const void *shadow) {
  cudasep_before_use();
  return keep_apart(shadow, cudaGetSymbolAddress(address, shadow));
}

FOLLOWER(cudaGraphAddMemcpyNodeToSymbol)
(void *node, void *graph, const void *after, size_t after_count, const void *shadow, const void *source,
 size_t size, size_t offset, int direction) {
  cudasep_before_use();
  return keep_apart(shadow, cudaGraphAddMemcpyNodeToSymbol(node, graph, after, after_count, shadow, source,
                                                           size, offset, direction));
}

FOLLOWER(cudaGraphMemcpyNodeSetParamsToSymbol)
(void *node, const void *shadow, const void *source, size_t size, size_t offset, int direction) {
  cudasep_before_use();
  return keep_apart(shadow,
                    cudaGraphMemcpyNodeSetParamsToSymbol(node, shadow, source, size, offset, direction));
}

FOLLOWER(cudaGraphExecMemcpyNodeSetParamsToSymbol)
(void *graph, void *node, const void *shadow, const void *source, size_t size, size_t offset, int direction) {
  cudasep_before_use();
  return keep_apart(
      shadow, cudaGraphExecMemcpyNodeSetParamsToSymbol(graph, node, shadow, source, size, offset, direction));
}

ONE_FOR_THE_FILE void __cudasep_follower1___cudaRegisterVar(void **image, char *shadow, char *address,
                                                            const char *name, int is_extern, size_t size,
                                                            int is_constant, int is_global) {
  __cudaRegisterVar(image, shadow, address, name, is_extern, size, is_constant, is_global);
  uint64_t hash = hash_of_name(name);
  EACH_IN_FILE(holder) {
    const NameSlot *variable = is_extern ? NULL : find_name(variable_names_of(holder->record), hash);
    if (!variable || holder->copies[variable->value].shadow) continue;
    holder->copies[variable->value] = (Copy){shadow, size};
    *place_of_shadow(holder, shadow) = variable->value + 1;
  }
}
// NOLINTEND(bugprone-reserved-identifier)

// Loading and unloading

static Holder own_holder;
static pid_t loading_process;

#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Wunknown-warning-option"
#pragma GCC diagnostic ignored "-Wprio-ctor-dtor"

// Modules register at priority 100, and programs' own constructors start at 101.
__attribute__((constructor(99))) static void start_holding(void) {
  static const Runtime runtime = {
      locate_here, upload_here, fetch_here, is_captured_here, exchange_capture_mode_here, get_device_here};
  Copy *copies = (Copy *)(cudasep_memory + cudasep_record.family_count);
  own_holder = (Holder){.record = &cudasep_record,
                        .families = cudasep_anchors,
                        .memberships = cudasep_memory,
                        .copies = copies,
                        .by_shadow = (uint32_t *)(copies + cudasep_record.variable_count),
                        .runtime = &runtime,
                        .next_in_file = __cudasep_holders1};
  __cudasep_holders1 = &own_holder;
  join_families(&own_holder);
}

// Leaving waits for other threads that are walking the family's list, except in a forked child, where they no
// longer exist.
static void stop_holding(void) { leave_families(&own_holder, getpid() == loading_process); }

__attribute__((constructor(101))) static void finish_loading(void) {
  loading_process = getpid();
  atexit(stop_holding); // so it runs before the image is unregistered
  if (!own_holder.is_late || cudasep_record.sees_all_uses) return;
  // A late sibling normally catches up at its first launch. This file has launches that are not watched, so
  // it must do so now.
  STORE(own_holder.is_late, false);
  if (context_in_use()) catch_up_with_family(&own_holder);
}

__attribute__((destructor(99))) static void release_contexts(void) {
  for (ContextState *state = __atomic_exchange_n(&own_holder.contexts, NULL, __ATOMIC_SEQ_CST), *next; state;
       state = next) {
    next = state->next;
    carried_free(state);
  }
}
