#include "link/device_passes.h"

#include "base/path.h"
#include "base/text.h"
#include "device/constructors.h"
#include "device/imports.h"
#include "device/names.h"
#include "link/binding_passes.h"
#include "link/nvidia/device_link.h"
#include "link/nvidia/earlier_links.h"
#include "link/part_passes.h"
#include "link/plan/existing_links.h"
#include "link/plan/planner.h"
#include "link/plan/record.h"
#include "link/rewrite/binding.h"
#include "link/rewrite/edits.h"
#include "link/rewrite/seal.h"
#include <string.h>

static void decide_bindings_meanwhile(void *link) { decide_bindings(link); }

DeviceLink device_link_of(Link *link) {
  const char *stem = without_suffix(base_name(link->output));
  return (DeviceLink){.toolkit = &link->toolkit,
                      .nvcc_line = &link->nvcc_line,
                      .host_line = link->through_nvcc ? &link->line : NULL,
                      .stem = link->product == PRODUCT_LINKED_FILE ? format("%s_dlink", stem) : stem,
                      .is_a_step = link->product == PRODUCT_LINKED_FILE,
                      .meanwhile = {.run = decide_bindings_meanwhile, .context = link},
                      .image = link->product == PRODUCT_DEVICE_IMAGE ? link->staged : NULL};
}

// Says whether the new plan has other modules.
static bool change_plan(Link *link, PlanRequest request) {
  size_t before = link->plan.modules.count;
  abandon_plan(&link->plan);
  link->plan = make_plan(request);
  link->analysed = false;
  return link->plan.modules.count != before;
}

void set_stale_links_aside(Link *link) {
  bool any = false;
  EACH(input, link->plan.selection.objects) {
    const Object *object = (*input)->object;
    if (object->only_a_device_link && !section_named(object->elf, RECORD_SECTION))
      any |= (*input)->stale = is_stale_link(&link->plan, object, device_link_of(link));
  }
  if (any) change_plan(link, link->plan.request);
}

// An nvcc line that names architectures is taken to give all of its flags.
void inherit_device_flags(Link *link) {
  if (link->through_nvcc && has_property(&link->nvcc_line, NAMES_ARCH)) return;
  Table seen = {0};
  EACH(input, link->plan.set_aside) {
    Strings flags = flags_of_earlier_link(&link->plan, (*input)->object);
    if (table_add(&seen, join(flags, " "), NULL)) add_device_code_flags(&link->nvcc_line, flags);
  }
}

// nvcc takes every member of an archive. Where those that nothing uses spoil the link, ld's choice is tried.
static bool leave_out_unused_members(Link *link) {
  PlanRequest request = link->plan.request;
  request.takes_all = false;
  return link->plan.request.takes_all && change_plan(link, request);
}

static bool take_withheld_fallbacks(Link *link) {
  PlanRequest request = link->plan.request;
  request.takes_fallbacks = true;
  return link->plan.withheld && change_plan(link, request);
}

static bool has_failed(DeviceLinkResult result) { return result.problem || result.failed; }

static bool needs_new_device_link(const Link *link) {
  const Plan *plan = &link->plan;
  if (link->product != PRODUCT_LINKED_FILE) return true;
  if (plan->modules.count && link->settings.role->image == IMAGE_OF_GROUP)
    fail("%s: is not in the group's device link; run that with all of the group's objects, and put it on the "
         "hub's line",
         plan->modules.items[0]->object->name);
  return plan->modules.count && link->settings.role->image == IMAGE_HERE;
}

void link_device_code(Link *link) {
  link->device_link = NULL;
  if (!needs_new_device_link(link)) return;
  DeviceLink request = device_link_of(link);
  bool narrowed = link->plan.selection.has_conflict && leave_out_unused_members(link);
  DeviceLinkResult result = try_parts_or_whole(link, &link->plan, &request);
  if (has_failed(result) && take_withheld_fallbacks(link))
    result = try_parts_or_whole(link, &link->plan, &request);
  if (has_failed(result) && leave_out_unused_members(link)) {
    narrowed = true;
    result = try_parts_or_whole(link, &link->plan, &request);
  }
  if (result.failed && link->settings.host_link_follows && strstr(result.messages, "Undefined reference")) {
    explain("leaving the device link to the host link, which sees the shared libraries");
    link->device_link = compile_runtime_source(&request, "");
    link->passes_flags_on = true;
    link->bindings = (Bindings){0};
    link->analysed = true;
    return;
  }
  report_device_link(&result, &link->plan);
  if (narrowed)
    warn("archive members that nothing uses were left out, because the link fails with them; "
         "--cudasep-explain lists what was taken");
  link->device_link = result.object;
}

void record_imports(Link *link) {
  Modules copies = {0};
  EACH(copy, link->plan.copied.entries) PUSH(copies, copy->value);
  if (!copies.count || !link->device_link) return;
  draft_add_section(link->device_link->draft, IMPORTS_SECTION,
                    (GElf_Shdr){.sh_type = SHT_PROGBITS, .sh_addralign = 1}, imports_record(copies));
}

void add_device_runtime(Link *link) {
  const char *id = link->plan.missing_runtime;
  if (link->device_link) // only nvlink knows whether the image needs it
    EACH(linked, link->device_link->object->registered)
      if (is_device_runtime(*linked)) id = *linked;
  if (!id || table_has(&link->plan.hosts, id)) return;
  DeviceLink request = device_link_of(link);
  InputObject *runtime = find_device_runtime(link->inputs, &request, id);
  explain("adding %s: the device image holds the device runtime", runtime->object->name);
  // It refers to nothing but the CUDA runtime, so it changes neither ld's choice nor what is bound.
  add_leading_object(&link->plan, runtime);
  runtime->taken = true;
  PUSH(link->plan.selection.objects, runtime);
  table_add(&link->plan.hosts, id, runtime);
}

void write_device_link_object(Link *link) {
  ElfDraft *draft = link->device_link->draft;
  edit_registration(link->device_link, &link->plan, &link->exports);
  bind_by_visibility(&link->bindings, &(Table){0}, !link->plan.archived_only.entries.count, draft);
  if (link->bindings.initializer_reaches)
    EACH(input, link->plan.selection.objects)
      if (registers_late((*input)->object))
        explain("%s: registers after static initializers, which cannot launch; compile it with cudasep-cc",
                (*input)->object->name);
  bool holds_image = !link->passes_flags_on && !joins(&link->settings);
  write_flags(draft, device_code_flags(&link->nvcc_line, holds_image ? NAMES_ARCH : 0));
  write_record(draft, link->plan.selection.objects);
  write_draft(draft, link->staged, link->output);
}

void seal_archive(Link *link) {
  write_sealed_archive(&link->plan, link->device_link, link->bindings, link->staged);
}
