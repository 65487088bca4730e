// The edit that adds the CUDA and C++ runtimes to a line that needs them and names neither. Such lines come
// from builds that know nothing of CUDA, as cargo's and a Fortran program's do.
#include "link/edit_stage.h"

#include "link/nvidia/recipe.h"

static bool names_library(const LinkInputs *in, const char *pattern) {
  return ANY_REF(item, in->line->items,
                 item->value && (!item->name || same(item->name, "l")) &&
                     MATCHES_ONE_OF(base_name(item->value), pattern));
}

// Goes by the line's words and not by the opened files. If the library was named and not found, the linker is
// to report that.
static bool names_cuda_runtime(const LinkInputs *in) {
  return names_library(in, "cudart") || names_library(in, "cudart_static*") ||
         names_library(in, "*libcudart[.-]*") || names_library(in, "*libcudart_static*.a");
}

static bool serves_libraries(const Plan *plan) {
  return ANY(module, plan->modules, is_remote(plan, module->id));
}

static bool is_defined_by_library(const Plan *plan, const char *name) {
  return ANY(library, plan->selection.libraries, defines_symbol(library->object, name));
}

static bool calls_runtime(const Plan *plan) {
  const char *first = "__cudaRegisterFatBinary"; // which a new device link calls
  if (plan->modules.count) return !defines_host_symbol(plan, first) && !is_defined_by_library(plan, first);
  EACH(input, plan->selection.objects)
    EACH_REF(symbol, input->object->symbols)
      if (!symbol->defined && symbol->bind != STB_WEAK && is_runtime_call(symbol->name))
        return !defines_host_symbol(plan, symbol->name) && !is_defined_by_library(plan, symbol->name);
  return false;
}

// A shared library may leave the runtime to its program, so it gets one only from cudasep-g++ and its kin, or
// if it holds the image of other libraries' modules.
bool lacks_cuda_runtime(const LinkInputs *in, const Plan *plan) {
  if (in->request.through_nvcc || names_cuda_runtime(in) || runtime_of_link(in) != RUNTIME_NONE) return false;
  return serves_libraries(plan) ||
         ((plan->request.is_program || in->request.adds_runtimes) && calls_runtime(plan));
}

// A deferred library registers its kernels with its own copy of the CUDA runtime, and this link registers
// their image with its copy. Unless that is one shared runtime, the kernels are never found.
static void refuse_runtimes_apart(const LinkInputs *in, const Plan *plan) {
  EACH(module, plan->modules) {
    const Object *library = module->object;
    if (!is_remote(plan, module->id)) continue;
    bool imports_runtime = imports_symbol(library, "__cudaUnregisterFatBinary") ||
                           ANY_REF(symbol, library->symbols, same(symbol->name, "__cudaRegisterFunction"));
    DeviceSymbols symbols;
    read_module_symbols(module, &symbols);
    Dynamic dynamic = read_dynamic(library->elf);
    if (ANY_REF(symbol, symbols, symbol->defined && symbol->kind == DEVICE_KERNEL) &&
        (!imports_runtime || (needed_runtime(&dynamic) && runtime_of_link(in) == RUNTIME_STATIC)))
      fail("%s: waits for this link's device link, and one of the two has a static CUDA runtime, so its "
           "kernels would never be found; link both with the shared one (-cudart shared, or -lcudart)",
           library->name);
  }
}

static const char *find_runtime(const LinkInputs *in, const char *name) {
  const char *path = find_file(in->files->folders, name);
  return path ? path : find_file(toolkit_folders(in->request.toolkit, &in->request.nvcc_line), name);
}

// The shared runtime is preferred, so that all libraries of the process use the same copy.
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

// nvcc's objects call __cxa_guard_acquire, which a C or Fortran driver does not link.
static bool lacks_cxx_runtime(const LinkInputs *in, const Plan *plan) {
  return in->request.adds_runtimes && has_device_object(plan) && !names_library(in, "*c++*") &&
         !MATCHES_ONE_OF(base_name(LAST(in->request.driver)), "*++*", "*cxx*", "*CC");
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
