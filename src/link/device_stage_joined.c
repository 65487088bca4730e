// The device stage of a joined link, which leaves the last word on images to the moment of loading.
#include "link/device_stage.h"

#include "device/names.h"
#include "device/summary.h"
#include "format/demangle.h"
#include "link/carrier.h"
#include "link/joined/exports.h"
#include "link/joined/joined_stub.h"
#include "link/joined/optimizer.h"
#include "link/joined/pointer_list.h"
#include "link/nvidia/part_cache.h"
#include "link/plan/architectures.h"

static void refuse_what_cannot_join(const LinkInputs *in, const Plan *plan) {
  bool asks_for_static = in->request.through_nvcc && option_is(&in->request.nvcc_line, "--cudart", "static");
  if (plan->modules.count && (runtime_of_link(in) == RUNTIME_STATIC || asks_for_static))
    fail("%s: joined files need the shared CUDA runtime, since they launch from one image and each static "
         "runtime knows only its own. %s",
         in->request.output,
         runtime_on_line(in)
             ? format("The line has %s; put -lcudart in its place. In CMake set CMAKE_CUDA_RUNTIME_LIBRARY "
                      "to Shared, and look for a dependency that links CUDA::cudart_static",
                      runtime_on_line(in))
             : "Link with -cudart shared: nvcc's default is static");
  EACH(input, plan->selection.objects)
    EACH_REF(symbol, input->object->symbols) {
      const JoinedSymbol *supplier = !symbol->defined && symbol->visibility == STV_HIDDEN
                                         ? supplier_of(&plan->suppliers, symbol->name)
                                         : NULL;
      if (supplier && supplier->flags & SYMBOL_HAS_HOST_SIDE && !defines_host_symbol(plan, symbol->name))
        fail("%s: names %s of %s, and was compiled to find it in its own library; compile both with "
             "cudasep-cc and CUDASEP_ROLE=joined, or with -device-entity-has-hidden-visibility=false",
             input->object->name, demangle(symbol->name), supplier->module->file->name);
    }
}

static Modules with_module(Modules modules, const Module *module) {
  Modules copy = {0};
  PUSH_ALL(copy, modules);
  PUSH(copy, module);
  return copy;
}

// In an ordinary link, nvlink decides this.
static void join_device_runtime(Plan *plan, const DeviceLink *link) {
  Table undefined = undefined_device_symbols(plan->modules);
  bool may_need = false, needs = false;
  EACH_REF(name, undefined.entries) may_need |= is_runtime_call(name->key);
  EACH(module, plan->modules) may_need &= !is_device_runtime(module->id);
  if (!may_need) return;
  const Module *runtime = find_device_runtime(plan->request.inputs, link, NULL)->object->modules.items[0];
  DeviceSymbols symbols;
  read_code_symbols(runtime->object->name, runtime->codes, ONE_FORM, &symbols);
  EACH_REF(symbol, symbols) needs |= symbol->defined && table_has(&undefined, symbol->name);
  if (!needs) return;
  // The plan stage's lists stay as they are.
  plan->modules = with_module(plan->modules, runtime);
  Image image = plan->images.items[0];
  image.modules = with_module(image.modules, runtime);
  plan->images = (Images){0};
  PUSH(plan->images, image);
}

// As for host symbols: a library may leave them to its users, and a program may not.
static bool must_define(const LinkInputs *in, const Plan *plan, bool for_itself) {
  bool demands = plan->request.is_program;
  EACH_REF(item, in->line->items) {
    const char *option = IS_OPTION(item, "z") ? item->value : item->name;
    if (!option) continue;
    if (for_itself ? IS_ONE_OF(option, "defs", "no-undefined") : same(option, "no-allow-shlib-undefined"))
      demands = true;
    if (same(option, for_itself ? "undefs" : "allow-shlib-undefined") ||
        IS_ONE_OF(option, "unresolved-symbols", "warn-unresolved-symbols"))
      demands = false;
  }
  // The device code of a group may use that of any member.
  return demands && !in->request.settings.members.count && in->request.product == PRODUCT_LINKED_FILE &&
         !plan->request.lacks_a_library;
}

static void refuse_broken_set(const LinkInputs *in, const Plan *plan, JoinedFiles files) {
  EACH(file, files)
    if (file->verdict == CLASHES)
      fail("%s and %s both define %s in device code, and must share one image; keep one definition, make it "
           "static or inline, or build one of them with CUDASEP_ROLE=private",
           file->name, file->other->name, file->subject);
  // Whoever needs a file that lacks a symbol is left out too, so the first cause is looked for.
  JoinedSuppliers suppliers = suppliers_among(files);
  EACH(file, files) {
    Strings missing = missing_symbols(file, &suppliers);
    if (missing.count && must_define(in, plan, file->name == in->request.output))
      fail("%s needs the device symbol %s, which no input and no joined library defines; add its object, or "
           "link its library with CUDASEP_ROLE=joined and name that on the line",
           file->name, join(missing, ", "));
  }
}

static const Module *module_for(const LinkInputs *in, const Plan *plan, const JoinedModule *wanted) {
  if (wanted->file->name == in->request.output) return find_module(plan->modules, wanted->id);
  EACH(library, plan->request.libraries) {
    const Object *object = library->object;
    if (!same(object->name, wanted->file->name)) continue;
    const Module *module = wanted->flags & MODULE_IS_COPY
                               ? copied_module(object, wanted->id, wanted->bytes_hash)
                               : find_module(embedded_modules(object), wanted->id);
    if (module) return module;
  }
  return NULL;
}

static bool is_stored_by_a_library(const Plan *plan, uint64_t wanted) {
  return ANY(library, plan->request.libraries, stores_image_with(library->object->elf, wanted));
}

// Of the images that the driver would link, the one with the most modules; or NULL.
static const JoinedImage *image_to_store(const Plan *plan, const JoinedSet *set) {
  const JoinedImage *largest = NULL;
  EACH_IMAGE(image, set)
    if (!image->is_bound && (!largest || image->module_count > largest->module_count) &&
        !is_stored_by_a_library(plan, image->key))
      largest = image;
  return largest;
}

// Adds what the loader would add to the image, if it had the driver link it.
static void add_extra_modules(Image *stored, const JoinedSet *set, const JoinedImage *image,
                              const DeviceLink *link) {
  ListedPointers pointers = list_pointers(stored->modules, link);
  stored->modules = exporting_modules(stored->modules, &pointers.statics);
  stored->keeps_copies_whole = true;
  if (pointers.list) PUSH(stored->copies, pointers.list);
  EACH_FILE_OF(file, image) {
    if (!can_use_optimized(set, file)) continue;
    Module *kernels = module_of_optimized_kernels(file);
    kernels->object = stored->modules.items[0]->object;
    PUSH(stored->copies, kernels);
  }
}

// Optimized as a whole, an image would have constants in place of variables that a later library may write.
// The optimized kernels give it the speed of -dlto. With no architecture named, the modules' own are taken.
static NvccLine without_lto(const NvccLine *line) {
  NvccLine plain = {0};
  bool names_lto_code = ANY_REF(argument, line->arguments,
                                argument->option && argument->option->properties & NAMES_ARCH &&
                                    strstr(argument->value, "lto_"));
  EACH_REF(argument, line->arguments) {
    const NvccOption *option = argument->option;
    if (!option || !(IS_ONE_OF(option->name, "--dlink-time-opt", "--lto") ||
                     (names_lto_code && option->properties & NAMES_ARCH)))
      PUSH(plain.arguments, *argument);
  }
  return plain;
}

// With `stub` in the same object. NULL if the image cannot be linked here, and nobody asked for it.
static DeviceLinkObject *link_stored_image(const LinkInputs *in, const Plan *own, const JoinedSet *set,
                                           const JoinedImage *image, DeviceLink link, const char *stub) {
  Plan plan = {.request = own->request};
  StoredDescription description = {.key = image->key, .is_requested = own->stores_image};
  for (size_t i = 0; i < image->module_count; i++) {
    const JoinedModule *module = image->modules[i];
    table_add(&description.identities, module->id, module);
    PUSH(plan.modules, module_for(in, own, module));
    if (LAST(plan.modules)) continue;
    explain("storing no image: the code of %s is not in %s", module->source, module->file->name);
    return NULL;
  }
  PUSH(plan.images, (Image){.modules = plan.modules, .keeps_all = true});
  NvccLine line = without_lto(link.nvcc_line);
  link.nvcc_line = &line;
  link.host_line = NULL;
  uint64_t optimized = key_of_optimized(set, image);
  if (in->request.settings.incremental && !optimized) {
    load_summaries(plan.modules, thread_limit(link.nvcc_line));
    plan = plan_in_parts(&plan, &link);
  }
  bool is_whole = plan.images.count == 1 && !plan.idle.count;
  // A later library could not share pointers with an image in parts.
  if (!own->stores_image && !is_whole && image->flags & MODULE_USES_POINTERS) return NULL;
  if (is_whole) {
    Image stored = plan.images.items[0];
    add_extra_modules(&stored, set, image, &link);
    plan.images = (Images){0};
    PUSH(plan.images, stored);
  }
  description.is_plain = is_whole ? optimized | 1 : 0;
  link.stub_source = format("%s%s", stub, stored_image_source(&plan, &description));
  DeviceLinkResult result = try_device_link(&plan, &link);
  if (result.problem && !own->stores_image) return NULL;
  report_device_link(&result, &plan);
  return result.object;
}

static Bytes record_of_link(const LinkInputs *in, const Plan *plan) {
  const Settings *settings = &in->request.settings;
  return joined_record(&(JoinedContents){.group = plan->import_group ? plan->import_group : settings->group,
                                         .private_name = joins(settings) ? NULL : output_name(in),
                                         .imports_state = plan->imports_state,
                                         .image = plan->images.items});
}

// What this link adds to its output for the loader.
typedef struct {
  Bytes record, optimized;
  const char *stub; // its source; "" if the output has no module
} OwnCode;

static JoinedFiles own_file(const LinkInputs *in, const OwnCode *own) {
  JoinedFiles files = read_joined_files(in->request.output, own->record);
  EACH(file, files) {
    file->has_extras = true;
    file->optimized = read_optimized(file->name, own->optimized);
  }
  return files;
}

// The output, if it has a record, and then its joined libraries.
static JoinedFiles files_of_set(const LinkInputs *in, const Plan *plan, const OwnCode *own) {
  JoinedFiles files = own_file(in, own);
  Strings needed = MAP(Strings, file, plan->joined, file->soname);
  EACH(file, files) file->needed = needed.items;
  PUSH_ALL(files, plan->joined);
  return files;
}

static Bytes optimize_own_kernels(const LinkInputs *in, const Plan *plan, const DeviceLink *link,
                                  const OwnCode *own) {
  const Image *image = plan->images.items;
  if (!has_lto_code(image->modules)) return (Bytes){0};
  OptimizerInputs inputs = {.own = image->modules};
  PUSH_ALL(inputs.others, image->copies);
  JoinedFiles files = files_of_set(in, plan, own);
  if (joins(&in->request.settings)) join_files(files);
  EACH(reached, modules_reached_from(files.items[0])) {
    const Module *module = reached->file->has_extras ? module_for(in, plan, reached) : NULL;
    if (module) PUSH(inputs.others, module);
  }
  return optimize_kernels(inputs, plan, link);
}

// NULL if the link needs no object.
static DeviceLinkObject *link_with_stub(const LinkInputs *in, const Plan *plan, const DeviceLink *link,
                                        const OwnCode *own) {
  const Settings *settings = &in->request.settings;
  if (!joins(settings)) return compile_runtime_source(link, own->stub);

  JoinedFiles files = files_of_set(in, plan, own);
  const JoinedSet *set = join_files(files);
  refuse_broken_set(in, plan, files);
  // A library that needs no other stores its own image, and so starts as one of nvcc's does.
  if (!plan->stores_image) set = join_files(*settings->group ? (JoinedFiles){0} : own_file(in, own));
  const JoinedImage *image = settings->host_link_follows ? NULL : image_to_store(plan, set);
  DeviceLinkObject *object = image ? link_stored_image(in, plan, set, image, *link, own->stub) : NULL;
  if (object || (!*own->stub && in->request.product != PRODUCT_DEVICE_LINK)) return object;
  return compile_runtime_source(link, own->stub);
}

static JoinedExtras extras_of_link(const LinkInputs *in, const Plan *plan, const DeviceLink *link) {
  bool is_joined = joins(&in->request.settings);
  ListedPointers pointers =
      is_joined ? list_pointers(plan->images.items[0].modules, link) : (ListedPointers){0};
  return (JoinedExtras){.linked_name = in->request.product == PRODUCT_LINKED_FILE ? output_name(in) : "",
                        .pointer_list = pointers.list,
                        .exporting = exporting_modules(code_of_image(plan->images.items), &pointers.statics)};
}

DeviceLinkObject *link_joined_code(const LinkInputs *in, Plan *plan, const DeviceLink *link) {
  refuse_what_cannot_join(in, plan);
  OwnCode own = {.stub = ""};
  if (!plan->modules.count) return link_with_stub(in, plan, link, &own);
  join_device_runtime(plan, link);
  own.record = record_of_link(in, plan);
  EACH(module, plan->modules) explain("to be joined when it is loaded: %s", module->file);
  if (!in->request.settings.host_link_follows) own.optimized = optimize_own_kernels(in, plan, link, &own);
  Carrier carrier = carrier_for(in, NULL, digest_of(own.record));
  JoinedExtras extras = extras_of_link(in, plan, link);
  extras.piece_prefix = joining_prefix(&carrier);
  extras.optimized = own.optimized;
  own.stub = joined_stub_source(plan, own.record, &extras, toolkit_release(link->toolkit));
  DeviceLinkObject *object = link_with_stub(in, plan, link, &own);
  carrier.draft = object->draft;
  add_joining(&carrier, object->object);
  return object;
}
