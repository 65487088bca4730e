// A stand-in for the CUDA runtime that shows, with no GPU, which device image each call reaches.
// No kernel runs; memory and device variables are plain host memory. Single-threaded programs only. Three
// kinds of kernel are imitated, each on the variable NAME of its own image: read_NAME(int *out) stores it,
// bump_NAME(int *out) adds one first, and fill_NAME(int value) sets it.
//
// Each event is a line "EVENT IMAGE NAME", added to the file $RECORDER_LOG or else to standard error.
//   EVENT  launch, to-symbol, from-symbol, managed (the host touched such a variable), or on request
//   symbol-address IMAGE  the name of the file that holds the image, or UNREGISTERED; the call then fails, as
//   on a GPU NAME   the kernel or variable, mangled
//          It is LINKED for an image that was linked at run time. The driver's linker is imitated by nvlink,
//          for $RECORDER_ARCH, and its event, "link LINKED MODULES", is recorded only on request.
// With $RECORDER_SLOW_LINKER, that linker takes a second to start, and no image can register meanwhile.
// With $RECORDER_ONLY, only that event is recorded.
//
// Preloaded, it replaces the shared runtime. With RECORDER_WRAPS it is linked into each library through
// --wrap, where like the static runtime it has its own registrations and its own last error.
#include <ctype.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef RECORDER_WRAPS
#pragma GCC visibility push(hidden)
#define API(name) __wrap_##name
#else
#define API(name) name
#endif

enum {
  SUCCESS = 0,
  INVALID_VALUE = 1,
  INVALID_CONFIGURATION = 9,
  INVALID_SYMBOL = 13,
  INVALID_FUNCTION = 98
};
enum { MAX_BLOCK_THREADS = 1024, CONTEXTS = 8 };

typedef struct {
  unsigned x, y, z;
} Dim3;

typedef struct Entity {
  const void *host; // the stub or shadow by which host code names it
  void *image;      // the fat binary wrapper that it was registered with
  const char *name; // its name in the image
  char *storage;    // a variable's contents, for each context
  int is_bound;     // to the storage of another image, in one context
  size_t size;      // of storage
  int was_reached;
  int managed;         // storage is kept unreadable, so that host accesses are seen
  struct Entity *next; // in order of registration
} Entity;

static Entity *entities, **entities_end = &entities;
static int last_error;
static Dim3 pushed_grid, pushed_block;

static int current_device, resets;
static int has_context;

// Each device has a context of its own, and so has the time after each reset.
static int current_context(void) { return (current_device + 2 * resets) % CONTEXTS; }

static char *storage_of(const Entity *entity) {
  return entity->storage +
         (entity->is_bound || entity->managed ? 0 : entity->size * (size_t)current_context());
}

static int fail(int error) { return last_error = error; }

static void record(const char *event, const Entity *entity) {
  const char *only = getenv("RECORDER_ONLY");
  if (only ? strcmp(only, event) != 0 : !strcmp(event, "link") || !strcmp(event, "symbol-address")) return;
  Dl_info file = {.dli_fname = "UNREGISTERED"};
  const void *const *wrapper = entity ? entity->image : NULL; // its second word leads to the code
  if (entity && !(wrapper && (dladdr(wrapper, &file) || dladdr(wrapper[1], &file))))
    file.dli_fname = "LINKED";
  const char *path = getenv("RECORDER_LOG");
  int log = path ? open(path, O_WRONLY | O_APPEND | O_CREAT, 0666) : dup(STDERR_FILENO);
  dprintf(log, "%s %s %s\n", event, basename(file.dli_fname), entity ? entity->name : "?");
  close(log);
}

// As in the real runtime, the first registration of an address stands.
static Entity *reach(const char *event, const void *host) {
  has_context = 1;
  Entity *entity = entities;
  while (entity && entity->host != host) entity = entity->next;
  if (entity) entity->was_reached = 1;
  record(event, entity);
  return entity;
}

static int is_loaded(const void *image) {
  const Entity *entity = entities;
  while (entity && !(entity->image == image && entity->was_reached)) entity = entity->next;
  return entity != NULL;
}

static Entity *add(void *image, const void *host, const char *name, size_t size) {
  Entity *entity = malloc(sizeof *entity);
  if (!entity) abort();
  *entity = (Entity){.host = host, .image = image, .name = name, .size = size};
  // Several shadows may stand for one variable.
  for (const Entity *other = entities; size && other && !entity->storage; other = other->next) {
    if (other->image != image || strcmp(other->name, name) != 0) continue;
    entity->storage = other->storage;
    entity->is_bound = other->is_bound;
  }
  if (size && !entity->storage)
    entity->storage = mmap(NULL, size * CONTEXTS, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *entities_end = entity;
  entities_end = &entity->next;
  return entity;
}

// Host code reaches a managed variable through a pointer, with no call: only a page fault shows it.

static struct sigaction earlier_handler;
static int watching;

static void on_fault(int signal_number, siginfo_t *fault, void *context) {
  const char *address = fault->si_addr;
  for (Entity *entity = entities; entity; entity = entity->next)
    if (entity->managed && address >= entity->storage && address < entity->storage + entity->size) {
      mprotect(entity->storage, entity->size, PROT_READ | PROT_WRITE);
      record("managed", entity);
      return;
    }
  if (earlier_handler.sa_flags & SA_SIGINFO)
    earlier_handler.sa_sigaction(signal_number, fault, context);
  else
    signal(SIGSEGV, SIG_DFL);
}

// The first access after each launch is recorded.
static void watch_managed_variables(void) {
  for (Entity *entity = entities; entity; entity = entity->next)
    if (entity->managed) mprotect(entity->storage, entity->size, PROT_NONE);
}

__attribute__((destructor)) static void stop_watching(void) {
  if (watching) sigaction(SIGSEGV, &earlier_handler, NULL);
}

// The entry points. Trailing parameters that the recorder has no use for are left out.
// NOLINTBEGIN(bugprone-reserved-identifier)

// The driver's linker holds this while it opens a library.
static int is_linker_starting;

void *API(__cudaRegisterFatBinary)(void *wrapper) {
  while (__atomic_load_n(&is_linker_starting, __ATOMIC_SEQ_CST)) usleep(1000);
  return wrapper;
}

void API(__cudaRegisterFatBinaryEnd)(void) {}
static void start_linker(void) {
  if (!getenv("RECORDER_SLOW_LINKER")) return;
  __atomic_store_n(&is_linker_starting, 1, __ATOMIC_SEQ_CST);
  sleep(1);
  dlopen("libm.so.6", RTLD_NOW);
  __atomic_store_n(&is_linker_starting, 0, __ATOMIC_SEQ_CST);
}

char API(__cudaInitModule)(void) { return 1; }

void API(__cudaUnregisterFatBinary)(void *image) {
  for (entities_end = &entities; *entities_end;) {
    Entity *entity = *entities_end;
    if (entity->image == image) {
      *entities_end = entity->next;
      free(entity);
    } else {
      entities_end = &entity->next;
    }
  }
}

void API(__cudaRegisterFunction)(void *image, const void *stub, const char *name) {
  add(image, stub, name, 0);
}

void API(__cudaRegisterVar)(void *image, const void *shadow, const char *address, const char *name,
                            int external, size_t size) {
  (void)address;
  if (external || is_loaded(image)) return; // as CUDA 12's runtime; 13's would still take it
  // An inline variable is registered by each module that has it.
  for (const Entity *entity = entities; entity; entity = entity->next)
    if (entity->image == image && entity->host == shadow) return;
  add(image, shadow, name, size);
}

void API(__cudaRegisterHostVar)(void *image, const char *name, char *address, size_t size) {
  Entity *entity = add(image, address, name, 0);
  entity->storage = address;
  entity->size = size;
  entity->is_bound = 1;
}

void API(__cudaRegisterManagedVar)(void *image, void **pointer, const char *address, const char *name,
                                   int external, size_t size) {
  (void)address;
  if (external) return;
  Entity *entity = add(image, NULL, name, size);
  entity->host = *pointer = entity->storage;
  entity->managed = 1;
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
  if (!watching++) sigaction(SIGSEGV, &action, &earlier_handler);
  watch_managed_variables();
}

unsigned API(__cudaPushCallConfiguration)(Dim3 grid, Dim3 block) {
  pushed_grid = grid;
  pushed_block = block;
  return SUCCESS;
}

int API(__cudaPopCallConfiguration)(Dim3 *grid, Dim3 *block) {
  *grid = pushed_grid;
  *block = pushed_block;
  return SUCCESS;
}

int API(__cudaGetKernel)(const void **handle, const void *stub) {
  *handle = stub;
  return SUCCESS;
}

// A static variable's name has a prefix, or is mangled.
static int is_named(const Entity *variable, const char *name, size_t length) {
  size_t whole = strlen(variable->name);
  if (whole > 3 && !strcmp(variable->name + whole - 3, "IiE")) whole -= 3; // a template's instance for int
  return whole >= length && !strncmp(variable->name + whole - length, name, length);
}

static const Entity *variable_from(const Entity *entity, const Entity *kernel, const char *name,
                                   size_t length) {
  while (entity && (entity->image != kernel->image || !entity->storage || !is_named(entity, name, length)))
    entity = entity->next;
  return entity;
}

static void imitate(const Entity *kernel, void **arguments) {
  const char *verb = strstr(kernel->name, "read_");
  if (!verb) verb = strstr(kernel->name, "bump_");
  if (!verb) verb = strstr(kernel->name, "fill_");
  if (!verb || verb == kernel->name) return;
  const char *digits = verb, *name = verb + strlen("read_");
  while (isdigit(digits[-1])) digits--;
  size_t length = strtoul(digits, NULL, 10) - strlen("read_");
  if (digits == verb) return;
  // A module registers its variables after its kernels, so this finds its own static one first.
  const Entity *variable = variable_from(kernel, kernel, name, length);
  if (!variable) variable = variable_from(entities, kernel, name, length);
  // An image that was linked at run time finds a variable that it lacks in an earlier image.
  for (const Entity *other = entities; !variable && other && !dladdr(kernel->image, &(Dl_info){0});
       other = other->next)
    if (other->storage && is_named(other, name, length)) variable = other;
  if (!variable) return;
  if (*verb == 'b') ++*(int *)storage_of(variable);
  if (*verb == 'f')
    memcpy(storage_of(variable), arguments[0], sizeof(int));
  else
    memcpy(*(int **)arguments[0], storage_of(variable), sizeof(int));
}

int API(cudaLaunchKernel)(const void *stub, Dim3 grid, Dim3 block, void **arguments) {
  const Entity *kernel = reach("launch", stub);
  if (!kernel) return fail(INVALID_FUNCTION);
  imitate(kernel, arguments);
  watch_managed_variables();
  unsigned threads = block.x * block.y * block.z;
  return grid.x && threads && threads <= MAX_BLOCK_THREADS ? SUCCESS : fail(INVALID_CONFIGURATION);
}

// NOLINTEND(bugprone-reserved-identifier)

static int locate(const char *event, const void *shadow, size_t offset, size_t size, void **bytes) {
  const Entity *entity = reach(event, shadow);
  if (!entity) return fail(INVALID_SYMBOL);
  if (offset + size > entity->size) return fail(INVALID_VALUE);
  *bytes = storage_of(entity) + offset;
  return SUCCESS;
}

int API(cudaGetSymbolAddress)(void **address, const void *shadow) {
  return locate("symbol-address", shadow, 0, 0, address);
}

int API(cudaMemcpyToSymbol)(const void *shadow, const void *from, size_t size, size_t offset) {
  void *to = NULL;
  int error = locate("to-symbol", shadow, offset, size, &to);
  if (to) memcpy(to, from, size);
  return error;
}

int API(cudaMemcpyFromSymbol)(void *to, const void *shadow, size_t size, size_t offset) {
  void *from = NULL;
  int error = locate("from-symbol", shadow, offset, size, &from);
  if (from) memcpy(to, from, size);
  return error;
}

int API(cudaMalloc)(void **memory, size_t size) {
  *memory = calloc(1, size);
  return SUCCESS;
}

int API(cudaFree)(void *memory) {
  has_context = 1;
  free(memory);
  return SUCCESS;
}

int API(cudaMemset)(void *memory, int value, size_t size) {
  memset(memory, value, size);
  return SUCCESS;
}

int API(cudaMemcpy)(void *to, const void *from, size_t size) {
  memmove(to, from, size);
  return SUCCESS;
}

// Every number is a device.
int API(cudaGetDevice)(int *device) {
  *device = current_device;
  return SUCCESS;
}

int API(cudaSetDevice)(int device) {
  current_device = device;
  return SUCCESS;
}

int API(cudaDeviceReset)(void) {
  resets++;
  return SUCCESS;
}

static const char *architecture(void) { return getenv("RECORDER_ARCH") ? getenv("RECORDER_ARCH") : "sm_90"; }

int API(cudaDeviceGetAttribute)(int *value, int attribute) {
  enum { MAJOR = 75, MINOR = 76 };
  int number = (int)strtol(architecture() + strlen("sm_"), NULL, 10);
  *value = attribute == MAJOR ? number / 10 : attribute == MINOR ? number % 10 : 0;
  return SUCCESS;
}

int API(cudaGetDeviceCount)(int *count) {
  *count = 1;
  return SUCCESS;
}

int API(cudaFuncGetAttributes)(int *attributes) {
  enum { REGISTERS = 7 };
  attributes[REGISTERS] = 32;
  return SUCCESS;
}

int API(cudaDeviceSynchronize)(void) { return SUCCESS; }
int API(cudaPeekAtLastError)(void) { return last_error; }

int API(cudaGetLastError)(void) {
  int error = last_error;
  last_error = SUCCESS;
  return error;
}

const char *API(cudaGetErrorString)(int error) {
  switch (error) {
  case SUCCESS:
    return "no error";
  case INVALID_CONFIGURATION:
    return "invalid configuration argument";
  case INVALID_SYMBOL:
    return "invalid device symbol";
  case INVALID_FUNCTION:
    return "invalid device function";
  default:
    return "invalid argument";
  }
}

// With no kernel running, these differ from the calls above only in parameters that are ignored.
#define QUOTE_EXPANDED(name) QUOTE(name)
#define QUOTE(name) #name
#define ALIAS(name, target)                                                                                  \
  __typeof__(API(target)) API(name) __attribute__((alias(QUOTE_EXPANDED(API(target)))))
ALIAS(__cudaLaunchKernel, cudaLaunchKernel); // NOLINT(bugprone-reserved-identifier)
ALIAS(cudaMallocManaged, cudaMalloc);
ALIAS(cudaMemcpyAsync, cudaMemcpy);
ALIAS(cudaMemcpyToSymbolAsync, cudaMemcpyToSymbol);
ALIAS(cudaMemcpyFromSymbolAsync, cudaMemcpyFromSymbol);
ALIAS(cudaStreamSynchronize, cudaDeviceSynchronize);
ALIAS(cudaStreamCreateWithFlags, cudaDeviceSynchronize);
ALIAS(cudaStreamDestroy, cudaDeviceSynchronize);
ALIAS(cudaStreamIsCapturing, cudaDeviceSynchronize);
ALIAS(cudaDeviceGetLimit, cudaDeviceSynchronize);
ALIAS(cudaThreadExchangeStreamCaptureMode, cudaDeviceSynchronize);

#ifndef RECORDER_WRAPS
// The driver, as far as cudasep's run-time code calls it.

enum { NOT_INITIALIZED = 3, INVALID_IMAGE = 200, MOST_INPUTS = 256 };

typedef struct {
  char folder[32], *log;
  size_t log_size;
  char *words[MOST_INPUTS + 8];
  int inputs;
} LinkState;

int cuDeviceGetCount(void) { return has_context ? SUCCESS : NOT_INITIALIZED; }

int cuCtxGetCurrent(void **context) {
  *context = &has_context;
  return SUCCESS;
}

int cuCtxGetId(void *context, unsigned long long *id) {
  if (!context && !has_context)
    return NOT_INITIALIZED; // a static runtime's copy of this file may have made it
  *id = (unsigned long long)current_context();
  return SUCCESS;
}

int cuLinkCreate_v2(unsigned count, const int *options, char *const *values, LinkState **state) {
  (void)count, (void)options;
  start_linker();
  if (!(*state = malloc(sizeof **state))) abort();
  **state = (LinkState){"/tmp/recorder-XXXXXX", values[0], (size_t)values[1], {0}, 0};
  return mkdtemp((*state)->folder) ? SUCCESS : INVALID_VALUE;
}

static FILE *open_in(const LinkState *state, const char *name, const char *mode) {
  char path[64];
  snprintf(path, sizeof path, "%s/%s", state->folder, name);
  FILE *file = fopen(path, mode);
  if (*mode == 'r') remove(path);
  return file;
}

int cuLinkAddData_v2(LinkState *state, int kind, const void *data, size_t size) {
  (void)kind;
  if (state->inputs == MOST_INPUTS || asprintf(&state->words[state->inputs], "%d.fatbin", state->inputs) < 0)
    abort();
  FILE *file = open_in(state, state->words[state->inputs++], "w");
  fwrite(data, size, 1, file);
  return fclose(file);
}

int cuLinkComplete(LinkState *state, void **cubin, size_t *size) {
  char count[16], **words = state->words + state->inputs;
  snprintf(count, sizeof count, "%d", state->inputs);
  record("link", &(Entity){.name = count});
  *words++ = "-arch", *words++ = (char *)architecture();
  *words++ = "-o", *words++ = "out.cubin";
  char *argv[MOST_INPUTS + 10] = {"nvlink"};
  memcpy((void *)(argv + 1), (const void *)state->words, sizeof state->words);
  pid_t child = fork();
  if (!child && !chdir(state->folder) && freopen("log", "w", stderr)) execvp(*argv, argv);
  if (!child) _exit(1);
  int status;
  waitpid(child, &status, 0);
  for (int i = 0; i < state->inputs; i++) fclose(open_in(state, state->words[i], "r"));
  FILE *log = open_in(state, "log", "r"), *output = open_in(state, "out.cubin", "r");
  state->log[fread(state->log, 1, state->log_size - 1, log)] = 0;
  fclose(log);
  *size = 0;
  if (output && (*cubin = malloc(1 << 26))) *size = fread(*cubin, 1, 1 << 26, output);
  if (output) fclose(output);
  return status || !*size ? INVALID_IMAGE : SUCCESS;
}

int cuLinkDestroy(LinkState *state) { return rmdir(state->folder); }
#endif
