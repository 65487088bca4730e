// The end of the plan stage, after which the set of inputs is final. A device link of nvcc's has no record,
// so its modules are linked once more to compare.
#include "link/plan_stage.h"

#include "link/nvidia/earlier_links.h"
#include "link/nvidia/recipe.h"
#include "link/plan/planner.h"
#include "stored/manifest.h"

static bool mark_stale_links(const Plan *plan, const DeviceLink *link) {
  bool any = false;
  EACH(input, plan->selection.objects) {
    const Object *object = input->object;
    if (!object->only_a_device_link || has_record(object->elf, MODULES_RECORD)) continue;
    input->stale = is_stale_link(plan, object, *link);
    any |= input->stale;
  }
  return any;
}

Plan final_plan(const LinkInputs *in, Plan plan) {
  DeviceLink link = device_link_for(in, &plan);
  return mark_stale_links(&plan, &link) ? revise_plan(&plan) : plan;
}
