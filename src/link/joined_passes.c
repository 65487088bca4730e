#include "link/joined_passes.h"

#include "base/memory.h"
#include "base/text.h"
#include "device/names.h"
#include "device/summary.h"
#include "format/demangle.h"
#include "link/device_passes.h"
#include "link/nvidia/joined_stub.h"
#include "link/nvidia/part_cache.h"
#include "link/part_passes.h"

// A role that was given to the -dlink alone holds for its host link too.
void adopt_role_of_device_link(Link *link) {
  EACH(operand, link->inputs->operands) {
    const Object *object = operand->file->archive ? NULL : operand->file->objects[0]->object;
    if (!object || !object->only_a_device_link || link->settings.role_was_chosen ||
        !is_joined(object->elf, NULL))
      continue;
    link->settings.role = role_named("", "joined");
    link->settings.group = joined_files_in(object->elf).items[0]->group;
  }
}

void refuse_what_cannot_join(const Link *link) {
  const char *choice = link->through_nvcc ? option_value(&link->nvcc_line, "--cudart") : NULL;
  if (link->plan.modules.count &&
      (runtime_of_link(link) == RUNTIME_STATIC || (choice && same(choice, "static"))))
    fail("%s: joined files need the shared CUDA runtime, since they launch from one image and each static "
         "runtime knows only its own; "
         "link with -cudart shared (nvcc's default is static) or -lcudart, and in CMake set "
         "CMAKE_CUDA_RUNTIME_LIBRARY to Shared",
         link->output);
  EACH(input, link->plan.selection.objects)
    EACH(symbol, (*input)->object->symbols) {
      const JoinedDefinition *supplier = !symbol->defined && symbol->visibility == STV_HIDDEN
                                             ? supplier_of(&link->plan.suppliers, symbol->name)
                                             : NULL;
      if (supplier && supplier->symbol.flags & SYMBOL_HAS_HOST_SIDE &&
          !defines_host_symbol(&link->plan, symbol->name))
        fail("%s: names %s of %s, and was compiled to find it in its own library; compile both with "
             "cudasep-cc and CUDASEP_ROLE=joined, or with -device-entity-has-hidden-visibility=false",
             (*input)->object->name, demangle(symbol->name), supplier->module->file->name);
    }
}

static Table undefined_device_symbols(Modules modules) {
  Table names = {0};
  EACH(module, modules) {
    DeviceSymbols symbols = {0};
    if (!is_device_runtime((*module)->id)) read_module_symbols(*module, &symbols);
    EACH(symbol, symbols)
      if (!symbol->defined) table_add(&names, symbol->name, NULL);
  }
  return names;
}

// In an ordinary link, nvlink decides this.
static void join_device_runtime(Link *link) {
  Plan *plan = &link->plan;
  Table undefined = undefined_device_symbols(plan->modules);
  bool may_need = false, needs = false;
  EACH(name, undefined.entries) may_need |= is_runtime_call(name->key);
  EACH(module, plan->modules) may_need &= !is_device_runtime((*module)->id);
  if (!may_need) return;
  DeviceLink request = device_link_of(link);
  Module *runtime = find_device_runtime(link->inputs, &request, NULL)->object->modules.items[0];
  DeviceSymbols symbols;
  read_code_symbols(runtime->object->name, runtime->codes, ONE_FORM, &symbols);
  EACH(symbol, symbols) needs |= symbol->defined && table_has(&undefined, symbol->name);
  if (!needs) return;
  PUSH(plan->modules, runtime);
  PUSH(plan->images.items[0].modules, runtime);
}

void make_joined_stub(Link *link) {
  link->device_link = NULL;
  link->joined = (JoinedFiles){0};
  if (link->plan.modules.count || link->product == PRODUCT_DEVICE_LINK) {
    if (link->settings.incremental) load_summaries(link->plan.modules, 0);
    join_device_runtime(link);
    const Image *image = &link->plan.images.items[0];
    Bytes record = joined_record(link->settings.group, image->modules, image->copies);
    DeviceLink request = device_link_of(link);
    EACH(module, link->plan.modules) explain("to be joined when it is loaded: %s", (*module)->object->name);
    link->device_link = compile_runtime_source(
        &request, link->plan.modules.count ? joined_stub_source(&link->plan, record) : "");
    link->joined = read_joined_files(link->output, record);
  }
  EACH(file, link->plan.joined) PUSH(link->joined, *file);
}

// As for host symbols: a library may leave them to its users, and a program may not.
static bool must_define(const Link *link, bool for_itself) {
  bool demands = link->plan.request.is_program;
  EACH(item, link->line.items) {
    const char *option = item->name && same(item->name, "z") ? item->value : item->name;
    if (!option) continue;
    if (for_itself ? IS_ONE_OF(option, "defs", "no-undefined") : same(option, "no-allow-shlib-undefined"))
      demands = true;
    if (same(option, for_itself ? "undefs" : "allow-shlib-undefined") ||
        IS_ONE_OF(option, "unresolved-symbols", "warn-unresolved-symbols"))
      demands = false;
  }
  return demands && link->product == PRODUCT_LINKED_FILE && !link->inputs->lacks_a_library;
}

void refuse_broken_set(Link *link) {
  link->set = join_files(link->joined);
  EACH(each, link->joined) {
    const JoinedFile *file = *each;
    if (file->verdict == CLASHES)
      fail("%s and %s both define %s in device code, and joined files share one image; keep one definition, "
           "make it static or inline, or build one of them with CUDASEP_ROLE=private",
           file->name, file->other->name, file->subject);
    link->plan.stores_image &= file->verdict == JOINS;
  }
  // Whoever needs a file that lacks a symbol is left out too, so the first cause is looked for.
  JoinedSuppliers suppliers = suppliers_among(link->joined);
  EACH(file, link->joined) {
    Strings missing = missing_symbols(*file, &suppliers);
    if (missing.count && must_define(link, (*file)->name == link->output))
      fail("%s needs the device symbol %s, which no input and no joined library defines; add its object, or "
           "link its library with CUDASEP_ROLE=joined and name that on the line",
           (*file)->name, join(missing, ", "));
  }
}

static Module *module_for(const Link *link, const JoinedModule *wanted) {
  if (wanted->file->name == link->output) return find_module(link->plan.modules, wanted->id);
  EACH(library, link->plan.request.libraries) {
    Object *object = (*library)->object;
    if (!same(object->name, wanted->file->name)) continue;
    Module *module = wanted->flags & MODULE_IS_COPY ? copied_module(object, wanted->id, wanted->bytes_hash)
                                                    : find_module(embedded_modules(object), wanted->id);
    if (module) return module;
  }
  return NULL;
}

// The driver would otherwise link the modules anew in every run.
void store_joined_image(Link *link) {
  link->stored_image = NULL;
  if (!link->plan.stores_image) return;
  Plan plan = {.request = link->plan.request};
  Table identities = {0};
  EACH(file, link->joined)
    for (size_t i = 0; i < (*file)->module_count; i++) {
      if (!(*file)->modules[i].chosen) continue;
      table_add(&identities, (*file)->modules[i].id, &(*file)->modules[i]);
      PUSH(plan.modules, module_for(link, &(*file)->modules[i]));
      if (LAST(plan.modules)) continue;
      explain("storing no image: the code of %s is not in %s", (*file)->modules[i].source, (*file)->name);
      return;
    }
  PUSH(plan.images, (Image){.modules = plan.modules, .keeps_all = true});
  DeviceLink request = device_link_of(link);
  request.host_line = NULL;
  request.meanwhile = (Meanwhile){0};
  plan = plan_in_parts(link, &plan, &request);
  request.stub_source = stored_image_source(&plan, link->set.key, &identities);
  DeviceLinkResult result = try_device_link(&plan, &request);
  report_device_link(&result, &plan);
  link->stored_image = result.object;
}

// No host symbol may show that the library is needed.
void keep_supplying_libraries(Link *link) {
  Table needed = undefined_device_symbols(link->plan.modules), suppliers = {0};
  EACH(name, needed.entries) {
    const JoinedDefinition *supplier = supplier_of(&link->plan.suppliers, name->key);
    if (supplier) table_add(&suppliers, supplier->module->file->name, NULL);
  }
  EACH(library, link->plan.request.libraries) {
    bool is_named = false, is_needed = table_has(&suppliers, (*library)->object->name) ||
                                       (link->settings.stores_image &&
                                        is_joined((*library)->object->elf, link->settings.group));
    EACH(operand, link->inputs->operands)
      if (is_needed && operand->file == (*library)->file) is_named = operand->item->always_needed = true;
    if (is_needed && !is_named) PUSH(link->always_needed, (*library)->file->path);
  }
}
