// The device stage of a joined link, which leaves the last word on images to the moment of loading.
#include "link/device_stage.h"

#include "device/summary.h"
#include "format/demangle.h"
#include "link/carrier.h"
#include "link/joined/joined_stub.h"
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
    EACH(symbol, input->object->symbols) {
      const JoinedSymbol *supplier = !symbol->defined && symbol->visibility == STV_HIDDEN
                                         ? supplier_of(&plan->suppliers, symbol->name)
                                         : NULL;
      if (supplier && supplier->flags & SYMBOL_HAS_HOST_SIDE && !defines_host_symbol(plan, symbol->name))
        fail("%s: names %s of %s, and was compiled to find it in its own library; compile both with "
             "cudasep-cc and CUDASEP_ROLE=joined, or with -device-entity-has-hidden-visibility=false",
             input->object->name, demangle(symbol->name), supplier->module->file->name);
    }
}

// In an ordinary link, nvlink decides this.
static void join_device_runtime(Plan *plan, const DeviceLink *link) {
  Table undefined = undefined_device_symbols(plan->modules);
  bool may_need = false, needs = false;
  EACH(name, undefined.entries) may_need |= is_runtime_call(name->key);
  EACH(module, plan->modules) may_need &= !is_device_runtime(module->id);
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
         !in->files->lacks_a_library;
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

static Module *module_for(const LinkInputs *in, const Plan *plan, const JoinedModule *wanted) {
  if (wanted->file->name == in->request.output) return find_module(plan->modules, wanted->id);
  EACH(library, plan->request.libraries) {
    Object *object = library->object;
    if (!same(object->name, wanted->file->name)) continue;
    Module *module = wanted->flags & MODULE_IS_COPY ? copied_module(object, wanted->id, wanted->bytes_hash)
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

static void add_pointer_list(Plan *plan, const DeviceLink *link) {
  Image *image = plan->images.items;
  ListedPointers pointers = list_pointers(image->modules, link);
  if (!pointers.list) return;
  image->modules = pointers.modules;
  image->keeps_copies_whole = true;
  PUSH(image->copies, pointers.list);
}

// With `stub` in the same object. NULL if the image cannot be linked here, and nobody asked for it.
static InputObject *link_stored_image(const LinkInputs *in, const Plan *own, const JoinedImage *image,
                                      DeviceLink link, const char *stub) {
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
  link.host_line = NULL;
  if (in->request.settings.incremental) load_summaries(plan.modules, thread_limit(link.nvcc_line));
  plan = plan_in_parts(&plan, &link);
  description.is_plain =
      plan.images.count == 1 && !plan.idle.count && !needs_device_lto(plan.modules) &&
      !MATCHES_ONE_OF(join(device_code_flags(link.nvcc_line, 0), " "), "*lto*", "*dlink-time-opt*");
  // A later library could not share pointers with such an image.
  if (!own->stores_image && !description.is_plain && image->flags & MODULE_USES_POINTERS) return NULL;
  if (description.is_plain) add_pointer_list(&plan, &link);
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

// The output, if it has a record, and then its joined libraries.
static JoinedFiles files_of_set(const LinkInputs *in, const Plan *plan, Bytes record) {
  JoinedFiles files = read_joined_files(in->request.output, record);
  Strings needed = MAP(Strings, file, plan->joined, file->soname);
  EACH(own, files) own->needed = needed.items;
  PUSH_ALL(files, plan->joined);
  return files;
}

// `stub` may be empty. NULL if the link needs no object then.
static InputObject *link_with_stub(const LinkInputs *in, const Plan *plan, const DeviceLink *link,
                                   Bytes record, const char *stub) {
  const Settings *settings = &in->request.settings;
  if (!joins(settings)) return compile_runtime_source(link, stub);
  JoinedFiles files = files_of_set(in, plan, record);
  const JoinedSet *set = join_files(files);
  refuse_broken_set(in, plan, files);
  // A library that needs no other stores its own image, and so starts as one of nvcc's does.
  if (!plan->stores_image)
    set = join_files(*settings->group ? (JoinedFiles){0} : read_joined_files(in->request.output, record));
  const JoinedImage *image = settings->host_link_follows ? NULL : image_to_store(plan, set);
  InputObject *object = image ? link_stored_image(in, plan, image, *link, stub) : NULL;
  if (object || (!*stub && in->request.product != PRODUCT_DEVICE_LINK)) return object;
  return compile_runtime_source(link, stub);
}

InputObject *link_joined_code(const LinkInputs *in, Plan *plan, const DeviceLink *link) {
  refuse_what_cannot_join(in, plan);
  if (!plan->modules.count) return link_with_stub(in, plan, link, (Bytes){0}, "");
  join_device_runtime(plan, link);
  Bytes record = record_of_link(in, plan);
  EACH(module, plan->modules) explain("to be joined when it is loaded: %s", module->file);
  Carrier carrier = carrier_for(in, NULL, digest_of(record));
  JoinedExtras extras = {.piece_prefix = joining_prefix(&carrier),
                         .linked_name = in->request.product == PRODUCT_LINKED_FILE ? output_name(in) : ""};
  if (joins(&in->request.settings)) extras.pointers = list_pointers(plan->images.items[0].modules, link);
  const char *stub = joined_stub_source(plan, record, &extras, toolkit_release(link->toolkit));
  InputObject *object = link_with_stub(in, plan, link, record, stub);
  carrier.draft = object->draft;
  add_joining(&carrier, object->object);
  return object;
}
