// The end of the plan stage. A device-link object that nvcc made does not record its modules' contents, so
// the only way to tell whether it is stale is to link them once more and compare.
#include "link/plan_stage.h"

#include "link/nvidia/earlier_links.h"
#include "link/nvidia/recipe.h"
#include "link/plan/planner.h"
#include "stored/manifest.h"

static InputObjects find_stale_links(const Plan *plan, const DeviceLink *link) {
  InputObjects stale = {0};
  EACH(input, plan->selection.objects) {
    const Object *object = input->object;
    bool is_from_nvcc = object->only_a_device_link && !has_record(object->elf, MODULES_RECORD);
    if (is_from_nvcc && is_stale_link(plan, object, *link)) PUSH(stale, input);
  }
  return stale;
}

Plan final_plan(const LinkInputs *in, Plan plan) {
  DeviceLink link = device_link_for(in, &plan);
  PlanRequest request = plan.request;
  request.stale_links = find_stale_links(&plan, &link);
  return request.stale_links.count ? make_plan(request) : plan;
}
