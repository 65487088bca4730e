#include "link/device_stage_parts.h"

#include "base/text.h"
#include "device/cache.h"
#include "device/parts.h"
#include "host/constants.h"
#include "link/nvidia/part_cache.h"
#include "stored/manifest.h"

// Such code finds a variable through a kernel, and would see only that kernel's part.
static const char *looks_into_images(const Plan *plan) {
  EACH(input, plan->selection.objects)
    EACH(symbol, (*input)->object->symbols)
      if (!symbol->defined && IS_ONE_OF(symbol->name, "cuFuncGetModule", "cuKernelGetLibrary"))
        return format("%s calls %s", (*input)->object->name, symbol->name);
  return NULL;
}

static const char *obstacle_in_plan(const Plan *plan) {
  if (plan->taken_over.entries.count) return "it takes a library over";
  EACH(module, plan->modules)
    if (is_partly_linked((*module)->object)) return format("%s was made by nvcc -r", (*module)->object->name);
  return looks_into_images(plan);
}

Plan plan_in_parts(const Plan *whole, const DeviceLink *request) {
  Plan plan = *whole;
  if (!plan.request.settings->incremental || !plan.modules.count) return plan;
  const char *obstacle = obstacle_to_parts(request);
  if (obstacle) {
    explain("linking all of the device code, with no cache: %s", obstacle);
    return plan;
  }
  cache_limit(); // a bad setting is the first thing to say
  load_summaries(plan.modules, job_limit_of(request));
  plan.in_parts = true;
  plan.images = (Images){0};
  obstacle = obstacle_in_plan(whole);
  EACH(image, whole->images) {
    Division division = obstacle ? (Division){.obstacle = obstacle} : divide_image(image, is_declared_const);
    if (division.obstacle) {
      explain("the device code stays in one part: %s", division.obstacle);
      PUSH(plan.images, *image);
      continue;
    }
    EACH(part, division.parts) PUSH(plan.images, *part);
    EACH(module, division.idle) PUSH(plan.idle, *module);
  }
  return plan;
}

DeviceLinkResult try_parts_or_whole(const Plan *plan, const DeviceLink *request) {
  Plan parts = plan_in_parts(plan, request);
  DeviceLinkResult result = try_device_link(&parts, request);
  bool is_divided = parts.images.count > plan->images.count || parts.idle.count;
  if (result.failed && is_divided) {
    explain("linking all of the device code: a part did not link");
    return try_device_link(plan, request);
  }
  if (result.object && is_divided)
    add_record(result.object->draft, PARTS_RECORD, parts_record(plan->modules));
  return result;
}
