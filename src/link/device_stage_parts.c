// The device stage of an incremental link. It divides a plan's image into parts (analysis/parts.h), which are
// linked side by side and through a cache. Where that cannot be done, the image stays whole.
#include "link/device_stage.h"

#include "analysis/limits.h"
#include "analysis/parts.h"
#include "device/arch.h"
#include "link/plan/architectures.h"

static bool has_text(const Object *object, const char *text) {
  return ANY_REF(section, object->elf->sections,
                 MATCHES_ONE_OF(section->name, ".rodata*", ".data*", ".lrodata*") &&
                     bytes_contain(section->bytes, text));
}

// Names an object that may look a variable up in a kernel's module through the driver API, or returns NULL.
// With the image in parts, it would see only that kernel's part. Such code asks the runtime for the kernel's
// handle, or has the name of a driver function among its strings.
static const char *looks_into_images(const Plan *plan) {
  static const char *const driver_calls[] = {"cuFuncGetModule", "cuKernelGetLibrary"};
  EACH(input, plan->selection.objects) {
    const Object *object = input->object;
    EACH_REF(symbol, object->symbols) {
      if (symbol->defined) continue;
      if (IS_ONE_OF(symbol->name, driver_calls[0], driver_calls[1], "cudaGetFuncBySymbol", "cudaGetKernel"))
        return format("%s calls %s", object->name, symbol->name);
    }
    // A static runtime has the name of every driver function among its strings, so it does not count.
    for (size_t i = 0; i < LENGTH(driver_calls); i++)
      if (object->elf && has_text(object, driver_calls[i]) && !defines_symbol(object, "cudaGetFuncBySymbol"))
        return format("%s names %s", object->name, driver_calls[i]);
  }
  return NULL;
}

static Table undefined_host_symbols(const Plan *plan) {
  Table names = {0};
  EACH(input, plan->selection.objects)
    EACH_REF(symbol, input->object->symbols)
      if (!symbol->defined) table_add(&names, symbol->name, NULL);
  return names;
}

static const char *obstacle_in_plan(const Plan *plan) {
  if (plan->taken_over.entries.count) return "it takes a library over";
  EACH(module, plan->modules)
    if (is_partly_linked(module->object)) return format("%s was made by nvcc -r", module->object->name);
  return looks_into_images(plan);
}

static void explain_part(const Image *part) {
  Strings names = MAP(Strings, module, part->modules, module->object->name);
  explain("a part of %zu module%s: %s", names.count, names.count == 1 ? "" : "s", join(names, ", "));
  EACH(tie, part->ties) explain("  tied together by %s", tie);
}

static Plan divided_plan(const Plan *whole, const DeviceLink *request, bool for_a_limit) {
  Plan plan = *whole;
  const char *obstacle = obstacle_to_parts(request);
  if (obstacle) {
    explain("linking all of the device code, with no cache: %s", obstacle);
    return plan;
  }
  plan.in_parts = true;
  plan.images = (Images){0};
  obstacle = obstacle_in_plan(whole);
  // With -dlto a changed part is compiled anew, so merging small parts would lengthen each rebuild.
  DivisionRequest division_request = {.host_names = undefined_host_symbols(whole),
                                      .joins_small_parts = !for_a_limit && !has_lto_code(whole->modules),
                                      .is_joined = joins(whole->request.settings),
                                      .names_ties = for_a_limit || explaining};
  EACH_REF(image, whole->images) {
    Division division = obstacle ? (Division){.obstacle = obstacle} : divide_image(image, &division_request);
    if (division.obstacle) {
      explain("the device code stays in one part: %s", division.obstacle);
      Image undivided = *image;
      undivided.ties = STRINGS(format("the link, since %s", division.obstacle));
      PUSH(plan.images, undivided);
      continue;
    }
    EACH_REF(part, division.parts) {
      explain_part(part);
      PUSH(plan.images, *part);
    }
    PUSH_ALL(plan.idle, division.idle);
  }
  return plan;
}

Plan plan_in_parts(const Plan *whole, const DeviceLink *request) {
  return whole->request.settings->incremental && whole->modules.count ? divided_plan(whole, request, false)
                                                                      : *whole;
}

static const char *why_together(const Image *image) {
  return image->ties.count     ? format("tied by %s", image->ties.items[0])
         : image->copies.count ? "tied by calls from one source to another"
                               : "in one image";
}

// Warnings for images in which a module for an old virtual architecture lowers the figure that
// cudaFuncGetAttributes reports for the others. CUB and Thrust choose their launch settings by that figure,
// and would choose ones that their kernels were not compiled for.
static Strings lowered_images(const Plan *plan, const DeviceLink *request) {
  Table kinds = {0};
  Strings warnings = {0};
  EACH(module, plan->modules)
    if (!is_device_runtime(module->id)) table_add(&kinds, describe_codes(module->codes), NULL);
  if (kinds.entries.count < 2) return warnings;
  Archs targets = targets_of_link(plan, request);
  EACH_REF(image, plan->images) {
    const char *warning = NULL;
    Table asked = {0};
    EACH(asker, image->modules) {
      if (!imports_symbol(asker->object, "cudaFuncGetAttributes") ||
          !table_add(&asked, describe_codes(asker->codes), NULL))
        continue;
      EACH_REF(target, targets) {
        unsigned lowest = 0;
        const Module *culprit = lowering_module(code_of_image(image), asker, *target, &lowest);
        if (culprit)
          warning = format("%s lowers the image for %s to compute_%u, and %s asks for that figure, as Thrust "
                           "and CUB do, whose calls can then fail. They are %s; compile %s for %s too",
                           culprit->file, code_name(CODE_CUBIN, *target), lowest, asker->file,
                           why_together(image), culprit->file, code_name(CODE_CUBIN, *target));
      }
    }
    if (warning) PUSH(warnings, warning);
  }
  return warnings;
}

static bool overflows_constants(DeviceLinkResult result) {
  return result.failed && strstr(result.messages, "too much global constant data");
}

static Strings overflowing_images(const Plan *plan) {
  Strings notes = {0};
  EACH_REF(image, plan->images) {
    const char *excess = constant_excess(code_of_image(image));
    if (excess)
      PUSH(notes, format("%s. They are %s; make the largest __device__ const, which has no such limit",
                         excess, why_together(image)));
  }
  return notes;
}

static bool is_divided(const Plan *parts, const Plan *whole) {
  return parts->images.count > whole->images.count || parts->idle.count;
}

DeviceLinkResult try_parts_or_whole(const Plan *plan, const DeviceLink *request) {
  Plan parts = plan_in_parts(plan, request);
  if (lowered_images(&parts, request).count) {
    explain("linking in parts: an object for an older architecture would lower the whole image");
    parts = divided_plan(plan, request, true);
  }
  DeviceLinkResult result = try_device_link(&parts, request);
  if (overflows_constants(result)) {
    explain("linking in parts: the constants do not fit one bank");
    parts = divided_plan(plan, request, true);
    if (is_divided(&parts, plan)) result = try_device_link(&parts, request);
  }
  if (overflows_constants(result)) {
    result.notes = overflowing_images(&parts);
  } else if (result.failed && is_divided(&parts, plan)) {
    explain("linking all of the device code: a part did not link");
    parts = *plan;
    result = try_device_link(plan, request);
  }
  if (result.object) result.warnings = lowered_images(&parts, request);
  if (result.object && is_divided(&parts, plan)) record_parts(result.object->draft, plan->modules);
  return result;
}
