#include "link/device_stage.h"

#include "device/host_references.h"
#include "device/imports.h"
#include "device/names.h"
#include "link/carrier.h"
#include "link/nvidia/earlier_links.h"
#include "link/nvidia/part_cache.h"
#include "link/plan/architectures.h"

// The flags for the new device link: the line's own, and those of any device link that it replaces. An nvcc
// line that names architectures is taken to be complete, and inherits nothing.
static NvccLine flags_with_inherited(const Request *request, const Plan *plan) {
  NvccLine line = request->nvcc_line;
  if (request->product == PRODUCT_LINKED_FILE && !compiles_relocatable(&line) && !asks_for_lto(&line))
    line = without_option(&line, "--resource-usage"); // nvcc then shows it to ptxas alone
  if (request->through_nvcc && has_property(&line, NAMES_ARCH)) return line;
  Table seen = {0};
  EACH(input, plan->set_aside) {
    Strings flags = flags_of_earlier_link(plan, input->object);
    if (table_add(&seen, join(flags, " "), NULL)) line = with_device_code_flags(&line, flags);
  }
  return line;
}

// nvcc gives nvlink every module of an archive, used or not. If the link fails and unused ones may be the
// cause, this records a lesson: the next attempt takes only the members that ld would.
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

// Whether nvlink would see this operand if nvcc ran the link. nvcc does not pass on what comes through
// -Xlinker, and nvlink does not search the host compiler's folders.
static bool is_shown_to_nvlink(const Inputs *inputs, const Operand *operand, const DeviceLink *link) {
  const Item *item = operand->item;
  if (!item->words.count || (item->for_linker && link->host_line) || shared_library_in(operand->file))
    return false;
  if (!IS_OPTION(item, "l")) return true;
  const char *name = base_name(operand->file->path);
  // On a host link's line, the static runtime stands for the host linker alone.
  if (!link->host_line)
    return !MATCHES_ONE_OF(name, "libcudart_static.a", "libculibos.a") && find_file(inputs->folders, name);
  return find_file(inputs->folders, name) || find_file(toolkit_folders(link->toolkit, link->nvcc_line), name);
}

static bool has_plain_host_objects(const Inputs *inputs, const DeviceLink *link) {
  EACH_REF(operand, inputs->operands) {
    const InputFile *file = operand->file;
    if (!is_shown_to_nvlink(inputs, operand, link)) continue;
    for (size_t i = 0; i < object_count(file); i++)
      if (lacks_host_references(file->archive ? member_object(file, i) : lone_object(file))) return true;
  }
  return false;
}

// nvlink drops the kernels and variables that no host code names, but only if all of its inputs come from
// nvcc: other host code might name any. cudasep shows nvlink only the modules, so it must ask for the same
// outcome. If keeping everything fails, the cause may lie in unused code, and the smaller link is tried.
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

static ImageOutcome link_private_image(const Plan *plan, const DeviceLink *link, Lessons *lessons,
                                       DeviceLinkObject **object) {
  if (plan->selection.has_conflict && blames_unused_members(plan, lessons)) return IMAGE_GAVE_LESSON;
  DeviceLinkResult result =
      plan->request.settings->is_linkable ? link_for_later_code(plan, *link) : link_as_nvcc_would(plan, link);
  if ((result.problem || result.failed) && learns_from_failure(plan, lessons)) return IMAGE_GAVE_LESSON;
  if (result.failed && plan->request.settings->host_link_follows &&
      strstr(result.messages, "Undefined reference")) {
    explain("leaving the device link to the host link, which sees the shared libraries");
    *object = compile_runtime_source(link, "");
    return IMAGE_LEFT_TO_HOST_LINK;
  }
  report_device_link(&result, plan);
  if (plan->modules.count < lessons->spoilt_modules)
    warn("archive members that nothing uses were left out, because the link fails with them; "
         "--cudasep-explain lists what was taken");
  *object = result.object;
  return IMAGE_LINKED;
}

// Adds libcudadevrt's host object if the image holds its module. Adding it this late is safe: it refers only
// to the CUDA runtime, so it changes neither ld's choice of members nor what is bound.
static void add_device_runtime(LinkedCode *code, const DeviceLink *link) {
  const Plan *plan = &code->plan;
  const char *id = plan->missing_runtime;
  if (code->object) // only nvlink knows whether the image needs it
    EACH(linked, code->object->object->registered)
      if (is_device_runtime(linked)) id = linked;
  if (!id || table_has(&plan->hosts, id)) return;
  const InputObject *runtime = find_device_runtime(plan->request.inputs, link, id);
  explain("adding %s: the device image holds the device runtime", runtime->object->name);
  code->plan = with_added_object(plan, runtime, id);
}

const LinkedCode *link_device_code(const LinkInputs *in, Plan plan, const char *image, Lessons *lessons) {
  const Request *request = &in->request;
  LinkedCode *code = NEW(LinkedCode);
  *code = (LinkedCode){.plan = plan, .flags = flags_with_inherited(request, &plan)};
  DeviceLink link = device_link_for(in, &plan);
  link.nvcc_line = &code->flags;
  link.image = image;
  bool is_linkable = request->settings.is_linkable;
  if (is_linkable && !ANY(input, plan.leading,
                          defines_symbol(input->object, LINKABLE_FUNCTION) && !is_set_aside(&plan, input)))
    refuse_what_cannot_be_linkable(in, &plan);
  PendingBindings *pending = start_bindings(&plan, binding_question(in));
  if (request->settings.incremental && !obstacle_to_parts(&link))
    load_summaries(plan.modules, thread_limit(link.nvcc_line));
  continue_bindings(pending);
  bool is_joined = joins(&request->settings);
  bool needs_image = !is_joined && (request->product != PRODUCT_LINKED_FILE || plan.modules.count);
  DeviceLinkObject *object = NULL;
  ImageOutcome outcome = needs_image ? link_private_image(&plan, &link, lessons, &object) : IMAGE_LINKED;
  code->holds_image = needs_image && outcome == IMAGE_LINKED;
  // Where state is imported, nvlink has only looked for errors. The image that runs is linked when the
  // library's variables have addresses.
  if (is_joined || (code->holds_image && plan.imports_state))
    object = link_joined_code(in, &code->plan, &link);
  else if (is_linkable && code->holds_image && object)
    add_private_ptx((Carrier[]){carrier_for(in, object->draft, module_digest(plan.modules.items[0]))},
                    object->object);
  Bindings bindings = finish_bindings(pending);
  if (outcome == IMAGE_GAVE_LESSON) return NULL;
  if (outcome == IMAGE_LINKED) code->bindings = bindings;
  if (image) return code;
  Modules copies = MAP_REF(Modules, copy, code->plan.copied.entries, copy->value);
  if (copies.count && object) record_imports(object->draft, copies);
  if (object) code->object = generated_input(object->object, object->draft);
  add_device_runtime(code, &link);
  return code;
}
