#include "link/device_stage.h"

#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"
#include "device/imports.h"
#include "device/names.h"
#include "link/device_stage_joined.h"
#include "link/device_stage_lto.h"
#include "link/device_stage_parts.h"
#include "link/nvidia/earlier_links.h"
#include "link/plan/planner.h"
#include "stored/manifest.h"
#include <string.h>

typedef struct {
  const LinkInputs *in;
  LinkedCode *code;
  bool has_bindings; // for the current plan
} Stage;

static void decide_bindings(void *context) {
  Stage *stage = context;
  if (stage->has_bindings) return;
  BindingQuestion question = binding_question(stage->in, &stage->code->plan);
  stage->code->bindings = bindings_of_objects(&stage->code->plan, &question);
  stage->has_bindings = true;
}

static DeviceLink device_link_for(Stage *stage, const char *image) {
  const Request *request = &stage->in->request;
  const char *stem = without_suffix(base_name(request->output));
  bool is_a_step = request->product == PRODUCT_LINKED_FILE;
  return (DeviceLink){.toolkit = request->toolkit,
                      .nvcc_line = &stage->code->flags,
                      .host_line = request->through_nvcc ? stage->in->line : NULL,
                      .stem = is_a_step ? format("%s_dlink", stem) : stem,
                      .is_a_step = is_a_step,
                      .offers_variables = stage->code->plan.request.can_bind_variables &&
                                          !stage->code->plan.request.is_program,
                      .meanwhile = {.run = decide_bindings, .context = stage},
                      .image = image};
}

// Says whether the new plan has other modules.
static bool change_plan(Stage *stage, PlanRequest request) {
  Plan *plan = &stage->code->plan;
  size_t before = plan->modules.count;
  abandon_plan(plan);
  *plan = make_plan(request);
  stage->has_bindings = false;
  return plan->modules.count != before;
}

static void set_stale_links_aside(Stage *stage, const DeviceLink *link) {
  const Plan *plan = &stage->code->plan;
  bool any = false;
  EACH(input, plan->selection.objects) {
    const Object *object = (*input)->object;
    if (!object->only_a_device_link || has_record(object->elf, MODULES_RECORD)) continue;
    (*input)->stale = is_stale_link(plan, object, *link);
    any |= (*input)->stale;
  }
  if (any) change_plan(stage, plan->request);
}

// That takes as long as the host link will. Where no upload depends on it, a host link may do with a look at
// its own output, and a bare -dlink leaves such code to the loader.
static void read_opaque_objects(Stage *stage, const DeviceLink *link) {
  const Plan *plan = &stage->code->plan;
  if (stage->in->request.product > PRODUCT_DEVICE_LINK || !has_opaque_object(plan)) return;
  decide_bindings(stage);
  bool is_needed = false;
  EACH(copy, stage->code->bindings.copies) is_needed |= copy->namers.count;
  EACH(entry, stage->code->bindings.bound.entries)
    is_needed |= plan->request.sees_host_link && !plan->request.is_program &&
                 is_preemptible(((Bound *)entry->value)->symbol);
  while (is_needed && compile_opaque_objects(stage->in, plan, link)) change_plan(stage, plan->request);
}

// An nvcc line that names architectures is taken to give all of its flags.
static void inherit_device_flags(const Request *request, LinkedCode *code) {
  if (request->through_nvcc && has_property(&code->flags, NAMES_ARCH)) return;
  Table seen = {0};
  EACH(input, code->plan.set_aside) {
    Strings flags = flags_of_earlier_link(&code->plan, (*input)->object);
    if (table_add(&seen, join(flags, " "), NULL)) add_device_code_flags(&code->flags, flags);
  }
}

// nvcc takes every member of an archive. Where those that nothing uses spoil the link, ld's choice is tried.
static bool leave_out_unused_members(Stage *stage) {
  PlanRequest request = stage->code->plan.request;
  if (!request.takes_all) return false;
  request.takes_all = false;
  return change_plan(stage, request);
}

static bool take_withheld_fallbacks(Stage *stage) {
  PlanRequest request = stage->code->plan.request;
  request.takes_fallbacks = true;
  return stage->code->plan.withheld && change_plan(stage, request);
}

static bool has_failed(DeviceLinkResult result) { return result.problem || result.failed; }

static void link_private_image(Stage *stage, const DeviceLink *link) {
  LinkedCode *code = stage->code;
  bool narrowed = code->plan.selection.has_conflict && leave_out_unused_members(stage);
  DeviceLinkResult result = try_parts_or_whole(&code->plan, link);
  if (has_failed(result) && take_withheld_fallbacks(stage)) result = try_parts_or_whole(&code->plan, link);
  if (has_failed(result) && leave_out_unused_members(stage)) {
    narrowed = true;
    result = try_parts_or_whole(&code->plan, link);
  }
  if (result.failed && code->plan.request.settings->host_link_follows &&
      strstr(result.messages, "Undefined reference")) {
    explain("leaving the device link to the host link, which sees the shared libraries");
    code->object = compile_runtime_source(link, "");
    code->bindings = (Bindings){0};
    stage->has_bindings = true;
    return;
  }
  report_device_link(&result, &code->plan);
  if (narrowed)
    warn("archive members that nothing uses were left out, because the link fails with them; "
         "--cudasep-explain lists what was taken");
  code->object = result.object;
  code->holds_image = true;
}

static void record_imports(const LinkedCode *code) {
  Modules copies = {0};
  EACH(copy, code->plan.copied.entries) PUSH(copies, copy->value);
  if (copies.count && code->object) add_record(code->object->draft, IMPORTS_RECORD, imports_record(copies));
}

// Its object refers to nothing but the CUDA runtime, so it changes neither ld's choice nor what is bound.
static void add_device_runtime(LinkedCode *code, const DeviceLink *link) {
  Plan *plan = &code->plan;
  const char *id = plan->missing_runtime;
  if (code->object) // only nvlink knows whether the image needs it
    EACH(linked, code->object->object->registered)
      if (is_device_runtime(*linked)) id = *linked;
  if (!id || table_has(&plan->hosts, id)) return;
  InputObject *runtime = find_device_runtime(plan->request.inputs, link, id);
  explain("adding %s: the device image holds the device runtime", runtime->object->name);
  add_leading_object(plan, runtime);
  runtime->taken = true;
  PUSH(plan->selection.objects, runtime);
  table_add(&plan->hosts, id, runtime);
}

const LinkedCode *link_device_code(const LinkInputs *in, Plan plan, const char *image) {
  const Request *request = &in->request;
  LinkedCode *code = NEW(LinkedCode);
  *code = (LinkedCode){.plan = plan, .flags = request->nvcc_line};
  Stage stage = {.in = in, .code = code};
  DeviceLink link = device_link_for(&stage, image);
  set_stale_links_aside(&stage, &link);
  read_opaque_objects(&stage, &link);
  inherit_device_flags(request, code);
  if (joins(&request->settings))
    code->object = link_joined_code(in, &code->plan, &link);
  else if (request->product != PRODUCT_LINKED_FILE || code->plan.modules.count)
    link_private_image(&stage, &link);
  // nvlink has found any error. The image that runs is linked when the library's variables have addresses.
  if (code->holds_image && code->plan.imports_state) code->object = link_joined_code(in, &code->plan, &link);
  if (image) return code;
  record_imports(code);
  add_device_runtime(code, &link);
  decide_bindings(&stage);
  return code;
}
