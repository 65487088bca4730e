// The end of the plan stage, after which the set of inputs is final. Two kinds of input cannot be read as
// they are. A device link of nvcc's has no record, so its modules are linked once more to compare. Host code
// for link-time optimization is compiled; the host linker gets the result only if it is edited.
#include "link/plan_stage.h"

#include "base/file.h"
#include "base/scratch.h"
#include "link/nvidia/earlier_links.h"
#include "link/nvidia/recipe.h"
#include "link/plan/planner.h"
#include "link/rewrite/copies.h"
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

// Where no upload depends on such code, a host link may do with a look at its own output, and a bare -dlink
// leaves it to the loader.
static bool bindings_need_all_code(const LinkInputs *in, const Plan *plan) {
  if (in->request.product > PRODUCT_DEVICE_LINK || !has_opaque_object(plan)) return false;
  Bindings bindings = finish_bindings(start_bindings(plan, binding_question(in, plan)));
  return ANY(copy, bindings.copies, copy->namers.count) ||
         (plan->request.sees_host_link && !plan->request.is_program &&
          ANY(entry, bindings.bound.entries, is_preemptible(((Bound *)entry->value)->symbol)));
}

// An nvcc line names its host compiler only to nvcc.
static Command compiler_for(const LinkInputs *in, const Object *object) {
  if (!in->request.through_nvcc && !in->line->is_ld) return compiler_of_link(in);
  const Recipe *recipe = recipe_for(in->request.toolkit, device_link_flags(&in->request.nvcc_line));
  const char *compiler = recipe->understood ? recipe->stub.items[0] : "cc", *clang = find_program("clang");
  Command command = {.environment = recipe->environment};
  ADD(&command.argv, !object->elf && clang && !strstr(compiler, "clang") ? clang : compiler);
  return command;
}

// The last word of the command is its output.
static Job *compile_job(const LinkInputs *in, InputObject *input) {
  Job *job = NEW(Job);
  *job = (Job){.command = compiler_for(in, input->object), .context = input};
  job->command.captures = CAPTURE_ERRORS;
  if (input->object->elf)
    ADD(&job->command.argv, "-r", "-nostdlib", "-flto", "-flinker-output=nolto-rel");
  else
    ADD(&job->command.argv, "-c", "-O2", "-x", "ir");
  ADD(&job->command.argv, "-ffunction-sections", "-fdata-sections", "-fPIC", file_for(input, NULL), "-o",
      scratch_path("readable.o"));
  return job;
}

// Says whether any has become readable. It may then need further ones.
static bool compile_opaque_objects(const LinkInputs *in, InputObjects objects, size_t job_limit) {
  Jobs jobs = {0};
  EACH(input, objects)
    if (input->object->opaque) PUSH(jobs, compile_job(in, input));
  run_jobs(jobs, job_limit, NULL);
  bool has_news = false;
  EACH(job, jobs) {
    InputObject *input = job->context;
    if (job->state != JOB_DONE) continue;
    if (job->command.status) {
      warn("%s: %s cannot compile this object's code for -flto, so its uploads are not seen; compile it with "
           "-ffat-lto-objects or -fno-lto",
           input->object->name, job->command.argv.items[0]);
      return false;
    }
    input->object = read_object(input->object->name, map_file(LAST(job->command.argv)));
    has_news |= !input->object->opaque;
  }
  return has_news;
}

Plan final_plan(const LinkInputs *in, Plan plan) {
  DeviceLink link = device_link_for(in, &plan);
  if (mark_stale_links(&plan, &link)) plan = revise_plan(&plan);
  // Compiling takes as long as the host link will, so it is done only for what matters.
  for (bool needs_all = false;; plan = revise_plan(&plan)) {
    needs_all = needs_all || bindings_need_all_code(in, &plan);
    if (!compile_opaque_objects(in, needs_all ? plan.selection.objects : plan.unread,
                                thread_limit(link.nvcc_line)))
      return plan;
  }
}
