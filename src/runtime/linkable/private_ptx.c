// The piece that defines cudasep_ptx() in a private library, whose CUDA runtime may be a static one.
#define CUDASEP_STUB
#include "runtime/linkable/private_library.h"
#include <dlfcn.h>
#include <pthread.h>

// NOLINTBEGIN(bugprone-suspicious-include): a piece is one object, in which these are static
#include "runtime/allocation.c"
#include "runtime/bound/image_source.c"
#include "runtime/bound/support_module.c"
#include "runtime/bound/translations.c"
#include "runtime/driver_calls.c"
#include "runtime/growing.c"
#include "runtime/joined/cuda_calls.c"
#include "runtime/joined/record.c"
#include "runtime/linkable/text.c"
#include "runtime/map.c"
#include "runtime/ptx/constant_pointers.c"
#include "runtime/ptx/entry.c"
#include "runtime/ptx/program.c"
#include "runtime/ptx/tokens.c"
#include "runtime/ptx/writer.c"
#include "runtime/unpack/lz4.c"
#include "runtime/unpack/zstd.c"
// NOLINTEND(bugprone-suspicious-include)

// Before glibc 2.34 these are in libdl, which the CUDA runtime loads.
#pragma weak dladdr
#pragma weak dlopen
#pragma weak dlsym
#pragma weak dlerror

extern const PrivateLibrary cudasep_library __attribute__((visibility("hidden")));

// NOLINTBEGIN(bugprone-reserved-identifier): only their addresses are taken
void __cudaInitModule(void), __cudaRegisterManagedVar(void), __cudaRegisterVar(void),
    cudaDeviceGetAttribute(void), cudaFree(void), cudaGetDevice(void), cudaGetLastError(void),
    cudaGetSymbolAddress(void), cudaMemcpyAsync(void), cudaPeekAtLastError(void),
    cudaStreamCreateWithFlags(void), cudaStreamDestroy(void), cudaStreamSynchronize(void),
    cudaThreadExchangeStreamCaptureMode(void);
// NOLINTEND(bugprone-reserved-identifier)

#define ROW(name)                                                                                            \
  { #name, name }

// A static runtime exports nothing, so its functions are named here, for the linker to find.
void *runtime_function(void **cache, const char *name) {
  static const struct {
    const char *name;
    void (*function)(void);
  } functions[] = {ROW(__cudaInitModule),
                   ROW(__cudaRegisterManagedVar),
                   ROW(__cudaRegisterVar),
                   ROW(cudaDeviceGetAttribute),
                   ROW(cudaFree),
                   ROW(cudaGetDevice),
                   ROW(cudaGetLastError),
                   ROW(cudaGetSymbolAddress),
                   ROW(cudaMemcpyAsync),
                   ROW(cudaPeekAtLastError),
                   ROW(cudaStreamCreateWithFlags),
                   ROW(cudaStreamDestroy),
                   ROW(cudaStreamSynchronize),
                   ROW(cudaThreadExchangeStreamCaptureMode)};
  (void)cache;
  for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
    if (!strcmp(functions[i].name, name)) return (void *)functions[i].function;
  abort();
}

static const char *own_name(void) {
  Dl_info own = {.dli_fname = "a library"};
  dladdr(&cudasep_library, &own);
  return own.dli_fname;
}

static JoinedFile own_file;

// A function's static variable has no shadow in host code, so each variable gets one here.
static void **shadow_for(const JoinedVariable *variable) {
  static Map shadows;
  void **shadow = map_get(&shadows, joined_hash(variable->name));
  if (shadow) return shadow;
  shadow = CREATE(void *);
  map_put(&shadows, joined_hash(variable->name), shadow);
  bool is_managed = variable->flags & VARIABLE_IS_MANAGED,
       is_constant = variable->flags & VARIABLE_IS_CONSTANT;
  VariableRegistrar *registrar =
      runtime_function(NULL, is_managed ? "__cudaRegisterManagedVar" : "__cudaRegisterVar");
  registrar(*cudasep_library.handle, shadow, variable->name, variable->name, 0, variable->size, is_constant,
            0);
  return shadow;
}

// The runtime takes no managed variable once it has loaded the image, and CUDA 12's takes none at all.
static void register_shadows(void **handle) {
  (void)handle;
  read_joined_record(&(RecordCursor){cudasep_library.record, cudasep_library.record_end}, &own_file);
  EACH_MODULE(module, &own_file)
    EACH_VARIABLE(variable, module)
      if (variable->flags & VARIABLE_IS_STATE) shadow_for(variable);
  const unsigned char *names = cudasep_library.names_of_lists;
  for (JoinedVariable list; next_pointer_list(&names, &list);) shadow_for(&list);
}

#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Wunknown-warning-option"
#pragma GCC diagnostic ignored "-Wprio-ctor-dtor"
// This runs ahead of the modules' constructors, which register the image.
__attribute__((constructor(3))) static void await_registration(void) {
  *cudasep_library.register_more = register_shadows;
}

static void *locate_in_own_image(void *unused, const JoinedVariable *variable) {
  (void)unused;
  void **shadow = shadow_for(variable);
  if (!(variable->flags & VARIABLE_IS_MANAGED)) return address_of_shadow(shadow);
  RUNTIME(__cudaInitModule, void **)(*cudasep_library.handle);
  return *shadow;
}

static char *write_own_text(void) {
  PointerList modules = {0};
  Map own_modules = {0};
  EACH_MODULE(module, &own_file) {
    module->fatbin = cudasep_library.modules[modules.count]->fatbin;
    append_pointer(&modules, module);
    if (!(module->flags & MODULE_IS_COPY)) map_put(&own_modules, (uintptr_t)module, module);
  }
  char *text = write_linkable_text(&(LinkableLibrary){.name = own_name(),
                                                      .modules = (JoinedModule *const *)modules.items,
                                                      .module_count = modules.count,
                                                      .own_modules = &own_modules,
                                                      .lists_pointers = true,
                                                      .locate = locate_in_own_image});
  carried_free((void *)modules.items);
  map_clear(&own_modules);
  return text;
}

static const char *find_or_write_own_text(void) {
  static Map texts; // by context
  uint64_t context = current_context();
  if (!context)
    return refuse_text(own_name(), "CUDA cannot make a context", "",
                       "see that the machine has a GPU and a driver");
  if (!*cudasep_library.handle)
    return refuse_text(own_name(), "its device code has not registered", "",
                       "`cudasep check` on it names the cure");
  char *text = map_get(&texts, context);
  if (!text && (text = write_own_text())) map_put(&texts, context, text);
  return text;
}

__attribute__((weak, visibility("default"))) const char *cudasep_ptx(void) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&lock);
  int mode = exchange_capture_mode(RELAXED_CAPTURE);
  const char *text = find_or_write_own_text();
  exchange_capture_mode(mode);
  pthread_mutex_unlock(&lock);
  return text;
}
