#include "audit/load/legacy_driver.h"

#include "base/file.h"
#include "host/trace.h"

enum { LONGEST_STUB = 32, SWEEP_SIZE = 4 << 20 };

static bool is_legacy(const char *name) {
  if (!starts_with(name, "cu")) return false;
  return MATCHES_ONE_OF(
      name, "cuCtxCreate", "cuCtxDestroy", "cuCtxPopCurrent", "cuCtxPushCurrent", "cuDeviceTotalMem",
      "cuEventDestroy", "cuStreamDestroy", "cuModuleGetGlobal", "cuMemAlloc", "cuMemAllocHost",
      "cuMemAllocPitch", "cuMemFree", "cuMemGetAddressRange", "cuMemGetInfo", "cuMemHostGetDevicePointer",
      "cuMemcpy[ADH]to[ADH]", "cuMemcpy[ADH]to[ADH]Async", "cuMemcpy[23]D", "cuMemcpy[23]DAsync",
      "cuMemcpy2DUnaligned", "cuMemsetD8", "cuMemsetD[13][62]", "cuMemsetD2D8", "cuMemsetD2D[13][62]",
      "cuArrayCreate", "cuArray3DCreate", "cuArrayGetDescriptor", "cuArray3DGetDescriptor",
      "cuGraphicsResourceGetMappedPointer");
}

static void add_if_legacy(Strings *names, const char *name) {
  if (name && is_legacy(name) && !contains(*names, name)) PUSH(*names, name);
}

static void add_driver_name(const char *text, void *table) {
  if (isupper((unsigned char)text[2])) table_add(table, text, NULL);
}

// Finds the addresses that a call of an import names: its PLT entry, or with -fno-plt its GOT slot.
static void find_way_to(const HostCode *host, size_t symbol, uint64_t *first, uint64_t *last) {
  EACH_REF(relocation, host->binary->relocations)
    if (relocation->symbol == symbol) *first = *last = relocation->offset;
  for (size_t i = 0; i < host->stub_starts.count; i++) {
    if (host->stub_targets.items[i] != address_of_symbol(host->binary, symbol)) continue;
    *first = host->stub_starts.items[i];
    *last = *first + LONGEST_STUB;
  }
}

static void add_dlsym_arguments(Strings *names, Loaded *file, size_t dlsym) {
  const Binary *binary = file->binary;
  const CallGraph *outline = outline_of(file);
  const HostCode *host = outline->host;
  uint64_t first = 0, last = 0, swept = 0;
  find_way_to(host, dlsym, &first, &last);
  EACH(function, functions_to_decode(outline)) {
    if (function - swept > SWEEP_SIZE) {
      forget_pages(binary->elf->bytes);
      swept = function;
    }
    if (!binary->processor->may_call(function_at(host, function), function, first, last)) continue;
    Trace trace = start_trace(host, function);
    for (Step step; take_step(&trace, &step);)
      if (step.flow != FLOW_NEXT && step.named == address_of_symbol(binary, dlsym))
        add_if_legacy(names, identifier_at(host, address_argument(&trace, 1)));
  }
}

// cuGetProcAddress takes the plain names, and picks the version itself.
static bool uses_get_proc_address(const Binary *binary, const Table *strings) {
  return table_has(strings, "cuGetProcAddress") || table_has(strings, "cuGetProcAddress_v2") ||
         ANY_REF(symbol, binary->symbols,
                 starts_with(symbol->name, "cuGetProcAddress") ||
                     starts_with(symbol->name, "cudaGetDriverEntryPoint"));
}

// Adds the legacy names among the file's strings, which can only be meant for dlsym. Returns false if the
// strings cannot tell, since a plain name may have another use. Only the code then shows what dlsym is given.
static bool add_legacy_strings(Strings *names, const Binary *binary) {
  Table strings = {0};
  visit_strings(binary, "cu", add_driver_name, &strings);
  if (!strings.entries.count) return true;
  if (uses_get_proc_address(binary, &strings)) return false;
  bool is_clear = true;
  EACH_REF(string, strings.entries) {
    if (!is_legacy(string->key)) continue;
    const char *current = format("%s_v2", string->key);
    if (table_has(&strings, current) || import_named(binary, current))
      is_clear = false;
    else
      add_if_legacy(names, string->key);
  }
  return is_clear;
}

Strings legacy_driver_calls(Loaded *file) {
  const Binary *binary = file->binary;
  Strings names = {0};
  EACH_REF(symbol, binary->symbols)
    if (!symbol->defined) add_if_legacy(&names, symbol->name);
  size_t dlsym = import_named(binary, "dlsym");
  if (!dlsym || is_from_nvidia(binary->path)) return names;
  // Every static runtime uses cuGetProcAddress, so its file's strings tell nothing.
  if (file->runtime == RUNTIME_STATIC || !add_legacy_strings(&names, binary))
    add_dlsym_arguments(&names, file, dlsym);
  forget_pages(binary->elf->bytes);
  return names;
}
