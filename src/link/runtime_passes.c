#include "link/runtime_passes.h"

#include "base/path.h"
#include "base/text.h"
#include "device/names.h"
#include "format/dynamic.h"
#include "link/nvidia/recipe.h"

static bool names_library(const Link *link, const char *pattern) {
  EACH(item, link->line.items)
    if (item->value && (!item->name || same(item->name, "l")) &&
        MATCHES_ONE_OF(base_name(item->value), pattern))
      return true;
  return false;
}

static bool serves_libraries(const Link *link) {
  EACH(module, link->plan.modules)
    if (is_remote(&link->plan, (*module)->id)) return true;
  return false;
}

static bool is_defined_by_library(const Link *link, const char *name) {
  EACH(library, link->plan.selection.libraries)
    EACH(symbol, (*library)->object->symbols)
      if (symbol->defined && same(symbol->name, name)) return true;
  return false;
}

static bool calls_runtime(const Link *link) {
  const char *first = "__cudaRegisterFatBinary"; // which a new device link calls
  if (link->plan.modules.count)
    return !defines_host_symbol(&link->plan, first) && !is_defined_by_library(link, first);
  EACH(input, link->plan.selection.objects)
    EACH(symbol, (*input)->object->symbols)
      if (!symbol->defined && symbol->bind != STB_WEAK && is_runtime_call(symbol->name) &&
          !is_registration_symbol(symbol->name))
        return !defines_host_symbol(&link->plan, symbol->name) && !is_defined_by_library(link, symbol->name);
  return false;
}

// A library may leave the runtime to its program, so only a one-word driver adds it there unasked.
bool lacks_cuda_runtime(const Link *link) {
  if (link->through_nvcc || names_library(link, "*cudart*") || runtime_of_link(link) != RUNTIME_NONE)
    return false;
  return serves_libraries(link) ||
         ((link->plan.request.is_program || link->adds_runtimes) && calls_runtime(link));
}

static bool needs_shared_runtime(const Object *library) {
  Strings needed = read_dynamic(library->elf).needed;
  EACH(name, needed)
    if (starts_with(*name, "libcudart")) return true;
  return false;
}

// A module registers its kernels with the runtime that its own library calls, and that must know the image.
static void refuse_runtimes_apart(const Link *link) {
  EACH(module, link->plan.modules) {
    const Object *library = (*module)->object;
    if (!is_remote(&link->plan, (*module)->id)) continue;
    bool imports_runtime = false;
    EACH(symbol, library->symbols)
      imports_runtime |= !symbol->defined && same(symbol->name, "__cudaUnregisterFatBinary");
    bool has_entities = false;
    DeviceSymbols symbols;
    read_module_symbols(*module, &symbols);
    EACH(symbol, symbols) has_entities |= symbol->defined && symbol->kind == DEVICE_KERNEL;
    EACH(symbol, library->symbols) imports_runtime |= same(symbol->name, "__cudaRegisterFunction");
    if (has_entities &&
        (!imports_runtime || (needs_shared_runtime(library) && runtime_of_link(link) == RUNTIME_STATIC)))
      fail("%s: waits for this link's device link, and one of the two has a static CUDA runtime, so its "
           "kernels would never be found; link both with the shared one (-cudart shared, or -lcudart)",
           library->name);
  }
}

static const char *find_runtime(Link *link, const char *name) {
  const char *path = find_file(link->inputs->folders, name);
  return path ? path : find_file(toolkit_folders(&link->toolkit, &link->nvcc_line), name);
}

// The shared one, so that the libraries of a process have one between them.
static void add_cuda_runtime(Link *link) {
  bool must_share = joins(&link->settings) || link->settings.role->in_group || serves_libraries(link);
  bool shared = must_share || (!find_item(&link->line, "static") && find_runtime(link, "libcudart.so"));
  const char *name = shared ? "libcudart.so" : "libcudart_static.a", *path = find_runtime(link, name);
  if (!path)
    fail("%s needs the CUDA runtime, and the toolkit has no %s; name one on the line", link->output, name);
  path = path_in(real_path(folder_of(path)), name);
  explain("adding %s: the line names no CUDA runtime", path);
  add_linker_word(&link->line, &link->tail, path);
  if (shared)
    add_linker_word(&link->line, &link->tail, format("-rpath=%s", folder_of(path)));
  else
    ADD(&link->tail, "-lrt", "-lpthread", "-ldl");
}

// nvcc's objects need it for the guards of their static variables.
static bool lacks_cxx_runtime(const Link *link) {
  if (!link->adds_runtimes || MATCHES_ONE_OF(base_name(LAST(link->driver)), "*++*", "*cxx*", "*CC") ||
      names_library(link, "*c++*"))
    return false;
  EACH(input, link->plan.selection.objects)
    if ((*input)->object->has_device_code) return true;
  return false;
}

void add_missing_runtimes(Link *link) {
  link->tail = (Strings){0};
  refuse_runtimes_apart(link);
  if (lacks_cuda_runtime(link)) add_cuda_runtime(link);
  if (lacks_cxx_runtime(link)) ADD(&link->tail, "-lstdc++", "-lm");
  if (!joins(&link->settings) || !link->device_link) return;
  // Before glibc 2.34 these are libraries of their own.
  const char *const words[] = {"--push-state", "--as-needed", "-ldl", "-lpthread", "--pop-state"};
  for (size_t i = 0; i < LENGTH(words); i++) add_linker_word(&link->line, &link->tail, words[i]);
}
