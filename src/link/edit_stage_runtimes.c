#include "link/edit_stage_runtimes.h"

#include "link/nvidia/recipe.h"

static bool names_library(const LinkInputs *in, const char *pattern) {
  EACH(item, in->line->items)
    if (item->value && (!item->name || same(item->name, "l")) &&
        MATCHES_ONE_OF(base_name(item->value), pattern))
      return true;
  return false;
}

static bool serves_libraries(const Plan *plan) {
  EACH(module, plan->modules)
    if (is_remote(plan, module->id)) return true;
  return false;
}

static bool is_defined_by_library(const Plan *plan, const char *name) {
  EACH(library, plan->selection.libraries)
    if (defines_symbol(library->object, name)) return true;
  return false;
}

static bool calls_runtime(const Plan *plan) {
  const char *first = "__cudaRegisterFatBinary"; // which a new device link calls
  if (plan->modules.count) return !defines_host_symbol(plan, first) && !is_defined_by_library(plan, first);
  EACH(input, plan->selection.objects)
    EACH(symbol, input->object->symbols)
      if (!symbol->defined && symbol->bind != STB_WEAK && is_runtime_call(symbol->name) &&
          !is_registration_symbol(symbol->name))
        return !defines_host_symbol(plan, symbol->name) && !is_defined_by_library(plan, symbol->name);
  return false;
}

// A library may leave the runtime to its program, so only a one-word driver adds it there unasked.
bool lacks_cuda_runtime(const LinkInputs *in, const Plan *plan) {
  if (in->request.through_nvcc || names_library(in, "*cudart*") || runtime_of_link(in) != RUNTIME_NONE)
    return false;
  return serves_libraries(plan) ||
         ((plan->request.is_program || in->request.adds_runtimes) && calls_runtime(plan));
}

static bool needs_shared_runtime(const Object *library) {
  Strings needed = read_dynamic(library->elf).needed;
  EACH(name, needed)
    if (starts_with(name, "libcudart")) return true;
  return false;
}

// A module registers its kernels with the runtime that its own library calls, and that must know the image.
static void refuse_runtimes_apart(const LinkInputs *in, const Plan *plan) {
  EACH(module, plan->modules) {
    const Object *library = module->object;
    if (!is_remote(plan, module->id)) continue;
    bool imports_runtime = imports_symbol(library, "__cudaUnregisterFatBinary");
    bool has_entities = false;
    DeviceSymbols symbols;
    read_module_symbols(module, &symbols);
    EACH(symbol, symbols) has_entities |= symbol->defined && symbol->kind == DEVICE_KERNEL;
    EACH(symbol, library->symbols) imports_runtime |= same(symbol->name, "__cudaRegisterFunction");
    if (has_entities &&
        (!imports_runtime || (needs_shared_runtime(library) && runtime_of_link(in) == RUNTIME_STATIC)))
      fail("%s: waits for this link's device link, and one of the two has a static CUDA runtime, so its "
           "kernels would never be found; link both with the shared one (-cudart shared, or -lcudart)",
           library->name);
  }
}

static const char *find_runtime(const LinkInputs *in, const char *name) {
  const char *path = find_file(in->files->folders, name);
  return path ? path : find_file(toolkit_folders(in->request.toolkit, &in->request.nvcc_line), name);
}

// The shared one, so that the libraries of a process have one between them.
static void add_cuda_runtime(const LinkInputs *in, const Plan *plan, Strings *tail) {
  bool must_share = joins(&in->request.settings) || plan->imports_state || serves_libraries(plan);
  bool shared = must_share || (!find_item(in->line, "static") && find_runtime(in, "libcudart.so"));
  const char *name = shared ? "libcudart.so" : "libcudart_static.a", *path = find_runtime(in, name);
  if (!path)
    fail("%s needs the CUDA runtime, and the toolkit has no %s; name one on the line", in->request.output,
         name);
  path = path_in(real_path(folder_of(path)), name);
  explain("adding %s: the line names no CUDA runtime", path);
  add_linker_word(in->line, tail, path);
  if (shared)
    add_linker_word(in->line, tail, format("-rpath=%s", folder_of(path)));
  else
    ADD(tail, "-lrt", "-lpthread", "-ldl");
}

// nvcc's objects need it for the guards of their static variables.
static bool lacks_cxx_runtime(const LinkInputs *in, const Plan *plan) {
  if (!in->request.adds_runtimes ||
      MATCHES_ONE_OF(base_name(LAST(in->request.driver)), "*++*", "*cxx*", "*CC") ||
      names_library(in, "*c++*"))
    return false;
  EACH(input, plan->selection.objects)
    if (input->object->has_device_code) return true;
  return false;
}

Strings missing_runtimes(const LinkInputs *in, const LinkedCode *code) {
  const Plan *plan = &code->plan;
  Strings tail = {0};
  refuse_runtimes_apart(in, plan);
  if (lacks_cuda_runtime(in, plan)) add_cuda_runtime(in, plan, &tail);
  if (lacks_cxx_runtime(in, plan)) ADD(&tail, "-lstdc++", "-lm");
  // Before glibc 2.34 these are libraries of their own.
  if ((joins(&in->request.settings) || plan->imports_state) && code->object)
    add_linker_words(in->line, &tail,
                     STRINGS("--push-state", "--as-needed", "-ldl", "-lpthread", "--pop-state"));
  return tail;
}
