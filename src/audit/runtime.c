#include "audit/runtime.h"

#include "audit/pages.h"
#include "audit/trace.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/names.h"
#include <string.h>

#define STATIC_RUNTIME_MARK "/cudart.shm.%x.%x.%llx" // a string that outlasts stripping

enum { WINDOW = 2 << 20, OVERLAP = 64, TRACING_LIMIT = 16 << 20 };

// cuda.h maps each to NAME_v2. The plain name keeps 32-bit sizes and pointers, or the old context rules.
static const char *const legacy_names[] = {"cuArray3DCreate",
                                           "cuArray3DGetDescriptor",
                                           "cuArrayCreate",
                                           "cuArrayGetDescriptor",
                                           "cuCtxCreate",
                                           "cuCtxDestroy",
                                           "cuCtxPopCurrent",
                                           "cuCtxPushCurrent",
                                           "cuDeviceTotalMem",
                                           "cuEventDestroy",
                                           "cuGraphicsResourceGetMappedPointer",
                                           "cuMemAlloc",
                                           "cuMemAllocHost",
                                           "cuMemAllocPitch",
                                           "cuMemFree",
                                           "cuMemGetAddressRange",
                                           "cuMemGetInfo",
                                           "cuMemHostGetDevicePointer",
                                           "cuMemcpy2D",
                                           "cuMemcpy2DAsync",
                                           "cuMemcpy2DUnaligned",
                                           "cuMemcpy3D",
                                           "cuMemcpy3DAsync",
                                           "cuMemcpyAtoA",
                                           "cuMemcpyAtoD",
                                           "cuMemcpyAtoH",
                                           "cuMemcpyAtoHAsync",
                                           "cuMemcpyDtoA",
                                           "cuMemcpyDtoD",
                                           "cuMemcpyDtoDAsync",
                                           "cuMemcpyDtoH",
                                           "cuMemcpyDtoHAsync",
                                           "cuMemcpyHtoA",
                                           "cuMemcpyHtoAAsync",
                                           "cuMemcpyHtoD",
                                           "cuMemcpyHtoDAsync",
                                           "cuMemsetD16",
                                           "cuMemsetD2D16",
                                           "cuMemsetD2D32",
                                           "cuMemsetD2D8",
                                           "cuMemsetD32",
                                           "cuMemsetD8",
                                           "cuModuleGetGlobal",
                                           "cuStreamDestroy",
                                           NULL};

static bool imports(const Binary *binary, const char *name) {
  EACH(symbol, binary->symbols)
    if (!symbol->defined && same(symbol->name, name)) return true;
  return false;
}

// Whether a string constant ends in `text`. A linker stores a string as the tail of a longer one.
static bool has_string(const Binary *binary, const char *text) {
  const Section *section = section_named(binary->elf, ".rodata");
  Bytes all = section ? section->bytes : (Bytes){0};
  for (size_t at = 0; at < all.size; at += WINDOW) {
    size_t size = all.size - at < WINDOW + OVERLAP ? all.size - at : WINDOW + OVERLAP;
    if (at) forget_pages(all);
    if (memmem(all.data + at, size, text, strlen(text) + 1)) return true;
  }
  return false;
}

RuntimeKind runtime_of(const Binary *binary) {
  EACH(symbol, binary->symbols)
    if (!symbol->defined && is_runtime_call(symbol->name) && !is_registration_symbol(symbol->name))
      return RUNTIME_SHARED;
  const char *soname = binary->dynamic.soname;
  if (soname && MATCHES_ONE_OF(soname, "libcudart*.so*", "libcuda.so*")) return RUNTIME_NONE;
  bool loads_driver = imports(binary, "dlopen") || !binary->symbols.count;
  return loads_driver && has_string(binary, STATIC_RUNTIME_MARK) ? RUNTIME_STATIC : RUNTIME_NONE;
}

const char *shared_runtime_name(const Binary *binary) {
  EACH(name, binary->dynamic.needed)
    if (starts_with(*name, "libcudart")) return *name;
  return NULL;
}

static void add_once(Strings *names, const char *name) {
  for (const char *const *legacy = legacy_names; *legacy; legacy++)
    if (same(name, *legacy) && !contains(*names, name)) PUSH(*names, *legacy);
}

static void add_dlsym_arguments(Strings *names, const Binary *binary) {
  const HostCode *host = read_host_code(binary);
  EACH(function, host->starts) {
    Trace trace = start_trace(host, *function);
    for (Step step; take_step(&trace, &step);) {
      const Symbol *callee = step.flow == FLOW_NEXT ? NULL : symbol_with_made_up_address(binary, step.named);
      const char *name =
          callee && same(callee->name, "dlsym") ? identifier_at(binary, address_argument(&trace, 1)) : NULL;
      if (name) add_once(names, name);
    }
  }
}

Strings legacy_driver_calls(const Binary *binary) {
  Strings names = {0};
  EACH(symbol, binary->symbols)
    if (!symbol->defined && starts_with(symbol->name, "cu")) add_once(&names, symbol->name);
  if (!imports(binary, "dlsym") || is_from_nvidia(binary->path)) return names;
  Strings spelled = {0}; // legacy names among its strings
  bool any =
      has_string(binary, "cuInit") || has_string(binary, "cuCtxCreate") || has_string(binary, "cuMemAlloc");
  for (const char *const *name = legacy_names; any && *name; name++)
    if (has_string(binary, *name)) PUSH(spelled, *name);
  if (!spelled.count) return names;
  // cuGetProcAddress takes the plain names and picks the version itself, so their mere presence says nothing.
  bool ambiguous = has_string(binary, "cuGetProcAddress") || has_string(binary, "cuGetProcAddress_v2");
  EACH(name, spelled)
    if (!ambiguous && !has_string(binary, format("%s_v2", *name)) && !imports(binary, format("%s_v2", *name)))
      add_once(&names, *name);
  const Section *text = section_named(binary->elf, ".text");
  if (text && text->bytes.size <= TRACING_LIMIT) add_dlsym_arguments(&names, binary);
  return names;
}
