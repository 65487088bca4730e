#include "link/device_stage_joined.h"

#include "base/memory.h"
#include "base/text.h"
#include "device/names.h"
#include "device/summary.h"
#include "format/demangle.h"
#include "link/device_stage_parts.h"
#include "link/nvidia/joined_stub.h"
#include "link/nvidia/part_cache.h"

static void refuse_what_cannot_join(const LinkInputs *in, const Plan *plan) {
  const char *choice = in->request.through_nvcc ? option_value(&in->request.nvcc_line, "--cudart") : NULL;
  if (plan->modules.count && (runtime_of_link(in) == RUNTIME_STATIC || (choice && same(choice, "static"))))
    fail("%s: joined files need the shared CUDA runtime, since they launch from one image and each static "
         "runtime knows only its own; "
         "link with -cudart shared (nvcc's default is static) or -lcudart, and in CMake set "
         "CMAKE_CUDA_RUNTIME_LIBRARY to Shared",
         in->request.output);
  EACH(input, plan->selection.objects)
    EACH(symbol, (*input)->object->symbols) {
      const JoinedDefinition *supplier = !symbol->defined && symbol->visibility == STV_HIDDEN
                                             ? supplier_of(&plan->suppliers, symbol->name)
                                             : NULL;
      if (supplier && supplier->symbol.flags & SYMBOL_HAS_HOST_SIDE &&
          !defines_host_symbol(plan, symbol->name))
        fail("%s: names %s of %s, and was compiled to find it in its own library; compile both with "
             "cudasep-cc and CUDASEP_ROLE=joined, or with -device-entity-has-hidden-visibility=false",
             (*input)->object->name, demangle(symbol->name), supplier->module->file->name);
    }
}

// In an ordinary link, nvlink decides this.
static void join_device_runtime(Plan *plan, const DeviceLink *link) {
  Table undefined = undefined_device_symbols(plan->modules);
  bool may_need = false, needs = false;
  EACH(name, undefined.entries) may_need |= is_runtime_call(name->key);
  EACH(module, plan->modules) may_need &= !is_device_runtime((*module)->id);
  if (!may_need) return;
  Module *runtime = find_device_runtime(plan->request.inputs, link, NULL)->object->modules.items[0];
  DeviceSymbols symbols;
  read_code_symbols(runtime->object->name, runtime->codes, ONE_FORM, &symbols);
  EACH(symbol, symbols) needs |= symbol->defined && table_has(&undefined, symbol->name);
  if (!needs) return;
  PUSH(plan->modules, runtime);
  PUSH(plan->images.items[0].modules, runtime);
}

// As for host symbols: a library may leave them to its users, and a program may not.
static bool must_define(const LinkInputs *in, const Plan *plan, bool for_itself) {
  bool demands = plan->request.is_program;
  EACH(item, in->line->items) {
    const char *option = item->name && same(item->name, "z") ? item->value : item->name;
    if (!option) continue;
    if (for_itself ? IS_ONE_OF(option, "defs", "no-undefined") : same(option, "no-allow-shlib-undefined"))
      demands = true;
    if (same(option, for_itself ? "undefs" : "allow-shlib-undefined") ||
        IS_ONE_OF(option, "unresolved-symbols", "warn-unresolved-symbols"))
      demands = false;
  }
  // The device code of a group may use that of any member.
  return demands && !in->request.settings.members.count && in->request.product == PRODUCT_LINKED_FILE &&
         !in->files->lacks_a_library;
}

static bool refuse_broken_set(const LinkInputs *in, const Plan *plan, JoinedFiles files) {
  bool all_join = true;
  EACH(each, files) {
    const JoinedFile *file = *each;
    if (file->verdict == CLASHES)
      fail("%s and %s both define %s in device code, and joined files share one image; keep one definition, "
           "make it static or inline, or build one of them with CUDASEP_ROLE=private",
           file->name, file->other->name, file->subject);
    all_join &= file->verdict == JOINS;
  }
  // Whoever needs a file that lacks a symbol is left out too, so the first cause is looked for.
  JoinedSuppliers suppliers = suppliers_among(files);
  EACH(file, files) {
    Strings missing = missing_symbols(*file, &suppliers);
    if (missing.count && must_define(in, plan, (*file)->name == in->request.output))
      fail("%s needs the device symbol %s, which no input and no joined library defines; add its object, or "
           "link its library with CUDASEP_ROLE=joined and name that on the line",
           (*file)->name, join(missing, ", "));
  }
  return all_join;
}

static Module *module_for(const LinkInputs *in, const Plan *plan, const JoinedModule *wanted) {
  if (wanted->file->name == in->request.output) return find_module(plan->modules, wanted->id);
  EACH(library, plan->request.libraries) {
    Object *object = (*library)->object;
    if (!same(object->name, wanted->file->name)) continue;
    Module *module = wanted->flags & MODULE_IS_COPY ? copied_module(object, wanted->id, wanted->bytes_hash)
                                                    : find_module(embedded_modules(object), wanted->id);
    if (module) return module;
  }
  return NULL;
}

// The driver would otherwise link the modules anew in every run. NULL if some code is out of reach.
static InputObject *store_joined_image(const LinkInputs *in, const Plan *own, JoinedFiles files, uint64_t key,
                                       DeviceLink link, const char *stub) {
  Plan plan = {.request = own->request};
  Table identities = {0};
  EACH(file, files)
    for (size_t i = 0; i < (*file)->module_count; i++) {
      if (!(*file)->modules[i].chosen) continue;
      table_add(&identities, (*file)->modules[i].id, &(*file)->modules[i]);
      PUSH(plan.modules, module_for(in, own, &(*file)->modules[i]));
      if (LAST(plan.modules)) continue;
      explain("storing no image: the code of %s is not in %s", (*file)->modules[i].source, (*file)->name);
      return NULL;
    }
  PUSH(plan.images, (Image){.modules = plan.modules, .keeps_all = true});
  link.host_line = NULL;
  link.meanwhile = (Meanwhile){0};
  plan = plan_in_parts(&plan, &link);
  link.stub_source = format("%s%s", stub, stored_image_source(&plan, key, &identities));
  DeviceLinkResult result = try_device_link(&plan, &link);
  report_device_link(&result, &plan);
  return result.object;
}

InputObject *link_joined_code(const LinkInputs *in, Plan *plan, const DeviceLink *link) {
  refuse_what_cannot_join(in, plan);
  JoinedFiles files = {0};
  const char *stub = "";
  if (plan->modules.count) {
    if (in->request.settings.incremental) load_summaries(plan->modules, 0);
    join_device_runtime(plan, link);
    const Image *image = &plan->images.items[0];
    Bytes record = joined_record(in->request.settings.group, image->modules, image->copies);
    EACH(module, plan->modules) explain("to be joined when it is loaded: %s", (*module)->object->name);
    stub = joined_stub_source(plan, record);
    files = read_joined_files(in->request.output, record);
  }
  EACH(file, plan->joined) PUSH(files, *file);
  JoinedSet set = join_files(files);
  InputObject *object = refuse_broken_set(in, plan, files) && plan->stores_image
                            ? store_joined_image(in, plan, files, set.key, *link, stub)
                            : NULL;
  if (object || (!*stub && in->request.product != PRODUCT_DEVICE_LINK)) return object;
  return compile_runtime_source(link, stub);
}
