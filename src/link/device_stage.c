#include "link/device_stage.h"

#include "device/host_references.h"
#include "device/imports.h"
#include "device/names.h"
#include "link/carrier.h"
#include "link/nvidia/earlier_links.h"
#include "link/nvidia/part_cache.h"
#include "link/plan/architectures.h"

// An nvcc line that names architectures is taken to give all of its flags.
static NvccLine flags_with_inherited(const Request *request, const Plan *plan) {
  NvccLine line = request->nvcc_line;
  if (request->product == PRODUCT_LINKED_FILE && !compiles_relocatable(&line))
    line = without_option(&line, "--resource-usage"); // nvcc then shows it to ptxas alone
  if (request->through_nvcc && has_property(&line, NAMES_ARCH)) return line;
  Table seen = {0};
  EACH(input, plan->set_aside) {
    Strings flags = flags_of_earlier_link(plan, input->object);
    if (table_add(&seen, join(flags, " "), NULL)) line = with_device_code_flags(&line, flags);
  }
  return line;
}

// nvcc takes every member of an archive. Where those that nothing uses spoil the link, ld's choice is tried.
static bool blames_unused_members(const Plan *plan, Lessons *lessons) {
  if (!plan->request.takes_all || !(plan->has_unused_members || plan->taken_over.entries.count)) return false;
  lessons->spoilt_modules = plan->modules.count;
  return plan->modules.count;
}

static bool learns_from_failure(const Plan *plan, Lessons *lessons) {
  lessons->needs_fallbacks |= plan->withheld;
  return plan->withheld || blames_unused_members(plan, lessons);
}

static bool lacks_host_references(const InputObject *input) {
  const ElfFile *file = input ? input->object->elf : NULL;
  return file && !input->object->only_a_device_link &&
         !section_named(file, host_reference_section(DEVICE_KERNEL));
}

// nvcc hands nvlink no -Xlinker option, and nvlink knows none of the host compiler's folders.
static bool is_shown_to_nvlink(const Inputs *inputs, const Operand *operand, const DeviceLink *link) {
  const Item *item = operand->item;
  if (!item->words.count || (item->for_linker && link->host_line) || shared_library_in(operand->file))
    return false;
  if (!IS_OPTION(item, "l")) return true;
  const char *name = base_name(operand->file->path);
  // A host link names the runtime, which a device link need not.
  if (!link->host_line)
    return !MATCHES_ONE_OF(name, "libcudart_static.a", "libculibos.a") && find_file(inputs->folders, name);
  return find_file(inputs->folders, name) || find_file(toolkit_folders(link->toolkit, link->nvcc_line), name);
}

static bool has_plain_host_objects(const Inputs *inputs, const DeviceLink *link) {
  EACH(operand, inputs->operands) {
    InputFile *file = operand->file;
    if (!is_shown_to_nvlink(inputs, operand, link)) continue;
    for (size_t i = 0; i < object_count(file); i++)
      if (lacks_host_references(file->archive ? member_object(file, i) : lone_object(file))) return true;
  }
  return false;
}

// Host code that nvcc did not compile may name any kernel or variable, so beside such code nvlink keeps them
// all. If that fails, the cause may lie in code that nothing uses.
static DeviceLinkResult link_as_nvcc_would(const Plan *plan, const DeviceLink *link) {
  if (!has_plain_host_objects(plan->request.inputs, link)) return try_parts_or_whole(plan, link);
  Plan whole = keeping_all(plan);
  DeviceLinkResult result = try_parts_or_whole(&whole, link);
  if (!result.failed) return result;
  explain("linking again, without the kernels and variables that no host code from nvcc names");
  DeviceLinkResult smaller = try_parts_or_whole(plan, link);
  return smaller.failed ? result : smaller;
}

typedef enum { IMAGE_LINKED, IMAGE_LEFT_TO_HOST_LINK, IMAGE_GAVE_LESSON } ImageOutcome;

// Code that is compiled later may use any function and variable, so the link must keep them all, and must not
// take a variable for a constant because nothing here writes it.
static DeviceLinkResult link_for_later_code(const Plan *plan, DeviceLink link) {
  Plan whole = keeping_all(plan);
  NvccLine line = read_nvcc_line(STRINGS("-Xnvlink", "-force-partial-lto"));
  PUSH_ALL(line.arguments, link.nvcc_line->arguments);
  if (has_lto_code(plan->modules)) link.nvcc_line = &line;
  return try_device_link(&whole, &link);
}

static void refuse_what_cannot_be_linkable(const LinkInputs *in, const Plan *plan) {
  if (!plan->modules.count)
    fail("%s: is to be linkable, and has no relocatable device code; compile its sources with -dc or "
         "-rdc=true",
         in->request.output);
  EACH(module, plan->modules)
    if (!has_form(module->codes, CODE_PTX) && !is_device_runtime(module->id))
      fail("%s: has no PTX, which cudasep_ptx() is made of; compile it with PTX (-gencode "
           "arch=compute_NN,code=compute_NN), or with cudasep-cc --cudasep-linkable",
           module->file);
}

static ImageOutcome link_private_image(LinkedCode *code, const DeviceLink *link, Lessons *lessons) {
  const Plan *plan = &code->plan;
  if (plan->selection.has_conflict && blames_unused_members(plan, lessons)) return IMAGE_GAVE_LESSON;
  DeviceLinkResult result =
      plan->request.settings->is_linkable ? link_for_later_code(plan, *link) : link_as_nvcc_would(plan, link);
  if ((result.problem || result.failed) && learns_from_failure(plan, lessons)) return IMAGE_GAVE_LESSON;
  if (result.failed && plan->request.settings->host_link_follows &&
      strstr(result.messages, "Undefined reference")) {
    explain("leaving the device link to the host link, which sees the shared libraries");
    code->object = compile_runtime_source(link, "");
    return IMAGE_LEFT_TO_HOST_LINK;
  }
  report_device_link(&result, plan);
  if (plan->modules.count < lessons->spoilt_modules)
    warn("archive members that nothing uses were left out, because the link fails with them; "
         "--cudasep-explain lists what was taken");
  code->object = result.object;
  code->holds_image = true;
  return IMAGE_LINKED;
}

// Its object refers to nothing but the CUDA runtime, so it changes neither ld's choice nor what is bound.
static void add_device_runtime(LinkedCode *code, const DeviceLink *link) {
  Plan *plan = &code->plan;
  const char *id = plan->missing_runtime;
  if (code->object) // only nvlink knows whether the image needs it
    EACH(linked, code->object->object->registered)
      if (is_device_runtime(linked)) id = linked;
  if (!id || table_has(&plan->hosts, id)) return;
  InputObject *runtime = find_device_runtime(plan->request.inputs, link, id);
  explain("adding %s: the device image holds the device runtime", runtime->object->name);
  add_leading_object(plan, runtime);
  runtime->taken = true;
  PUSH(plan->selection.objects, runtime);
  table_add(&plan->hosts, id, runtime);
}

const LinkedCode *link_device_code(const LinkInputs *in, Plan plan, const char *image, Lessons *lessons) {
  const Request *request = &in->request;
  LinkedCode *code = NEW(LinkedCode);
  *code = (LinkedCode){.plan = plan, .flags = flags_with_inherited(request, &plan)};
  DeviceLink link = device_link_for(in, &plan);
  link.nvcc_line = &code->flags;
  link.image = image;
  bool is_linkable = request->settings.is_linkable;
  if (is_linkable &&
      !ANY(input, plan.leading, defines_symbol(input->object, LINKABLE_FUNCTION) && !input->dropped))
    refuse_what_cannot_be_linkable(in, &plan);
  PendingBindings *pending = start_bindings(&plan, binding_question(in));
  if (request->settings.incremental && !obstacle_to_parts(&link))
    load_summaries(plan.modules, thread_limit(link.nvcc_line));
  continue_bindings(pending);
  bool is_joined = joins(&request->settings);
  bool needs_image = !is_joined && (request->product != PRODUCT_LINKED_FILE || plan.modules.count);
  ImageOutcome outcome = needs_image ? link_private_image(code, &link, lessons) : IMAGE_LINKED;
  // Where state is imported, nvlink has only looked for errors. The image that runs is linked when the
  // library's variables have addresses.
  if (is_joined || (code->holds_image && plan.imports_state))
    code->object = link_joined_code(in, &code->plan, &link);
  else if (is_linkable && code->holds_image && code->object)
    add_private_ptx((Carrier[]){carrier_for(in, code->object->draft, module_digest(plan.modules.items[0]))},
                    code->object->object);
  Bindings bindings = finish_bindings(pending);
  if (outcome == IMAGE_GAVE_LESSON) return NULL;
  if (outcome == IMAGE_LINKED) code->bindings = bindings;
  if (image) return code;
  Modules copies = MAP(Modules, copy, code->plan.copied.entries, copy->value);
  if (copies.count && code->object) record_imports(code->object->draft, copies);
  add_device_runtime(code, &link);
  return code;
}
