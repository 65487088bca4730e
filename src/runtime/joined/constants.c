#include "runtime/joined/constants.h"

#include "runtime/joined/cuda_calls.h"
#include "runtime/joined/forwarders.h"
#include <stdio.h>
#include <string.h>

enum { COPY_ON_DEVICE = 3, STREAM_OF_LAUNCH = 7, STREAM_OF_UPLOAD = 5, STREAM_IN_CONFIGURATION = 32 };

typedef int AnyCall(const void *, void *, void *, void *, void *, void *);

static unsigned upload_count;

// Streams

bool is_per_thread(const ForwardedCall *call) { return strstr(call->forwarded->name, "_ptsz"); }

static void *stream_of(const ForwardedCall *call) {
  CallKind kind = call->forwarded->kind;
  void *stream = NULL;
  if (kind == CALL_LAUNCHES || kind == CALL_LAUNCHES_HANDLE) stream = *argument_of(call, STREAM_OF_LAUNCH);
  if (kind == CALL_UPLOADS_IN_STREAM) stream = *argument_of(call, STREAM_OF_UPLOAD);
  if (kind == CALL_LAUNCHES_WITH_CONFIGURATION)
    stream = *(void **)((char *)*argument_of(call, 0) + STREAM_IN_CONFIGURATION);
  return !stream && is_per_thread(call) ? (void *)2
                                        : stream; // NOLINT(performance-no-int-to-ptr): cudaStreamPerThread
}

static bool is_being_captured(void *stream) {
  int status = 0;
  return stream && !RUNTIME(cudaStreamIsCapturing, void *, int *)(stream, &status) && status;
}

// Constants

static bool has_outside_writer;

// A joined file imports none of these, since it looks up what it forwards to.
static int look_for_outside_writer(LoadedFile *file, size_t size, void *loads_searched) {
  (void)size;
  static const char *const writers[] = {"cudaMemcpyToSymbol", "cudaGetSymbolAddress", "NodeToSymbol",
                                        "ParamsToSymbol"};
  uint64_t *loads = loads_searched; // when the last search ended, and now
  loads[1] = file->dlpi_adds;
  if (loads[0] == loads[1]) return 1;
  if (exported_by(file, "__cudaRegisterFatBinary")) return 0;
  for (size_t i = 0; i < sizeof writers / sizeof *writers; i++)
    if (has_dynamic_string(file, writers[i])) STORE(has_outside_writer, true);
  return 0;
}

// Code that is not joined calls the runtime directly, and may have been handed any variable.
static bool may_be_written_unseen(void) {
  static uint64_t loads_searched;
  uint64_t loads[2] = {LOAD(loads_searched)};
  if (!LOAD(has_outside_writer)) dl_iterate_phdr(look_for_outside_writer, loads);
  STORE(loads_searched, loads[1]);
  return LOAD(has_outside_writer) || loader.has_earlier_member;
}

static void copy_constants(const Binding *binding, void *stream, bool only_exposed) {
  __auto_type copy_in_stream = RUNTIME(cudaMemcpyAsync, void *, const void *, size_t, int, void *);
  for (const ConstantCopy *copy = binding->constants; copy; copy = copy->next_of_binding)
    if (copy->from && copy->to && (!only_exposed || LOAD(copy->constant->is_exposed)))
      copy_in_stream(copy->to, copy->from, copy->alias->variable->size, COPY_ON_DEVICE, stream);
}

// An earlier upload may still be in a stream, and another thread may make one meanwhile.
static void fill_constants(Binding *binding, bool in_capture) {
  enum { NON_BLOCKING = 1, RELAXED_CAPTURE = 2 };
  int mode = RELAXED_CAPTURE;
  void *stream = NULL;
  RUNTIME(cudaThreadExchangeStreamCaptureMode, int *)(&mode);
  RUNTIME(cudaStreamCreateWithFlags, void **, unsigned)(&stream, NON_BLOCKING);
  unsigned uploads_before;
  do {
    uploads_before = LOAD(upload_count);
    if (!in_capture) RUNTIME(cudaDeviceSynchronize, void)();
    copy_constants(binding, stream, false);
    RUNTIME(cudaStreamSynchronize, void *)(stream);
  } while (uploads_before != LOAD(upload_count));
  RUNTIME(cudaStreamDestroy, void *)(stream);
  RUNTIME(cudaThreadExchangeStreamCaptureMode, int *)(&mode);
  STORE(binding->is_filled, 1);
}

// The same call for each copy, so that it has the same place in its stream, or in a graph that is being
// captured.
static void upload_everywhere(ForwardedCall *call, const Constant *constant) {
  AnyCall *upload = (AnyCall *)call->target;
  void **given = call->registers;
  int error = upload(given[0], given[1], given[2], given[3], given[4], given[5]);
  __atomic_fetch_add(&upload_count, 1, __ATOMIC_SEQ_CST);
  uint64_t context = LOAD(constant->copies) ? current_context() : 0;
  for (const ConstantCopy *copy = LOAD(constant->copies); copy && !error; copy = copy->next_of_constant)
    if (copy->binding->context == context)
      error = upload(&copy->alias->shadow, given[1], given[2], given[3], given[4], given[5]);
  answer_call(call, error);
}

void route_constant(ForwardedCall *call, const JoinedVariable *variable) {
  Constant *constant = constant_for(variable);
  bool is_kept = call->forwarded->kind == CALL_KEEPS;
  // A graph repeats its uploads unseen, and knows nothing of the copies that are made after it.
  if (is_kept || is_being_captured(stream_of(call))) STORE(constant->is_exposed, 1);
  if (!is_kept) upload_everywhere(call, constant);
}

// Graphs that are built by hand. The driver is asked, since its errors leave no trace in the runtime.

static Map copy_targets; // the address of each copy that a graph may fill
static bool has_copies_in_graphs;

static void note_copy_targets(const Binding *binding) {
  lock_loader();
  for (ConstantCopy *copy = binding->constants; copy; copy = copy->next_of_binding)
    if (copy->to) map_put(&copy_targets, (uintptr_t)copy->to, copy);
  unlock_loader();
  STORE(has_copies_in_graphs, true);
}

static const ConstantCopy *copy_filled_by(void *node) {
  enum { PARAMETER_WORDS = 25, TARGET_WORD = 17 }; // of CUDA_MEMCPY3D, and its dstDevice
  uint64_t parameters[PARAMETER_WORDS] = {0};
  return DRIVER(cuGraphMemcpyNodeGetParams, void *, uint64_t *)(node, parameters)
             ? NULL
             : map_get(&copy_targets, parameters[TARGET_WORD]);
}

// The nodes that `node` waits for, and then NULL. The caller frees the list.
static void **predecessors_of(void *node) {
  __auto_type list = DRIVER(cuGraphNodeGetDependencies, void *, void **, size_t *);
  size_t count = 0;
  list(node, NULL, &count);
  void **nodes = carried_allocate(count + 1, sizeof *nodes);
  if (count) list(node, nodes, &count);
  return nodes;
}

static int add_edge(void *graph, void *from, void *to) {
  return DRIVER(cuGraphAddDependencies, void *, void **, void **, size_t)(graph, &from, &to, 1);
}

void extend_new_edges(const ForwardedCall *call) {
  void *graph = *argument_of(call, 0), **from = *argument_of(call, 1), **to = *argument_of(call, 2);
  size_t count = (size_t)*argument_of(call, call->forwarded->position);
  for (size_t i = 0; LOAD(has_copies_in_graphs) && from && to && i < count; i++) {
    void **nodes = predecessors_of(to[i]);
    for (void **node = nodes; *node; node++)
      if (copy_filled_by(*node) && !copy_filled_by(from[i])) add_edge(graph, from[i], *node);
    carried_free(nodes);
  }
}

// The arguments start with the new node, its graph and its predecessors, whose count is before the kernel's.
static void add_node_after_copies(const Binding *binding, ForwardedCall *call) {
  __auto_type add_copy =
      RUNTIME(cudaGraphAddMemcpyNode1D, void **, void *, void *, size_t, void *, const void *, size_t, int);
  void **given = call->registers, *graph = given[1], *copy_node;
  size_t count = (size_t)given[call->forwarded->position - 1];
  int error = ((AnyCall *)call->target)(given[0], graph, given[2], given[3], given[4], given[5]);
  for (const ConstantCopy *copy = binding->constants; copy && !error; copy = copy->next_of_binding) {
    if (!copy->from || !copy->to) continue;
    error = add_copy(&copy_node, graph, given[2], count, copy->to, copy->from, copy->alias->variable->size,
                     COPY_ON_DEVICE);
    if (!error) error = add_edge(graph, copy_node, *(void **)given[0]);
  }
  answer_call(call, error);
}

// No copies can be put before a node that is there already.
static void refuse_node_without_copies(const Binding *binding, ForwardedCall *call) {
  enum { NOT_SUPPORTED = 801 };
  bool needs_copies = false;
  for (const ConstantCopy *copy = binding->constants; copy; copy = copy->next_of_binding)
    needs_copies |= copy->from && copy->to && (LOAD(copy->constant->is_exposed) || may_be_written_unseen());
  void **nodes = predecessors_of(*argument_of(call, call->forwarded->position - 1));
  for (void **node = nodes; *node; node++) {
    const ConstantCopy *copy = copy_filled_by(*node);
    if (copy && copy->binding == binding) needs_copies = false;
  }
  carried_free(nodes);
  if (!needs_copies) return;
  fputs("cudasep: a graph's node cannot change to a kernel of a library that joined late or imports state, "
        "which would miss later uploads of constants; add a new node for that kernel\n",
        stderr);
  answer_call(call, NOT_SUPPORTED);
}

void update_constants(Binding *binding, ForwardedCall *call) {
  if (!binding->constants) return;
  CallKind kind = call->forwarded->kind;
  bool is_captured = is_being_captured(stream_of(call));
  bool is_node = kind == CALL_KEEPS_IN_PARAMETERS || kind == CALL_KEEPS_IN_NODE;
  if (!LOAD(binding->is_filled)) fill_constants(binding, is_captured);
  if (is_captured || is_node) note_copy_targets(binding);
  if (!is_node)
    copy_constants(binding, stream_of(call), !is_captured && !may_be_written_unseen());
  else if (strstr(call->forwarded->name, "GraphAdd"))
    add_node_after_copies(binding, call);
  else
    refuse_node_without_copies(binding, call);
}
