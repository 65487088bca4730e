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
  Command command = compiler_of_link(in);
  bool lacks_clang = in->answer && in->answer->compiler; // only gcc names itself
  if (in->request.through_nvcc || in->line->is_ld) {
    const Recipe *recipe = recipe_for(in->request.toolkit, device_link_flags(&in->request.nvcc_line));
    const char *compiler = recipe->understood ? recipe->stub.items[0] : "cc";
    command = (Command){.argv = STRINGS(compiler), .environment = recipe->environment};
    lacks_clang = !strstr(compiler, "clang");
  }
  const char *clang = !object->elf && lacks_clang ? find_program("clang") : NULL;
  if (clang) command.argv = STRINGS(clang);
  if (object->elf)
    ADD(&command.argv, "-r", "-nostdlib", "-flto", "-flinker-output=nolto-rel");
  else
    ADD(&command.argv, "-c", "-O2", "-x", "ir");
  ADD(&command.argv, "-ffunction-sections", "-fdata-sections", "-fPIC");
  return command;
}

// lld compiles bitcode by itself, whatever its driver, and a partial link keeps every symbol.
static Command partial_link(const LinkInputs *in) {
  Command command = compiler_of_link(in);
  if (in->line->is_ld) command.argv = strings_from(in->request.driver, 0);
  EACH(item, in->line->items)
    if (!item->for_linker && item->name && MATCHES_ONE_OF(item->name, "fuse-ld", "ld-path", "B*"))
      add_all(&command.argv, item->words);
  ADD(&command.argv, "-r", "-nostdlib");
  return command;
}

// The last word of the command is its output.
static Job *compile_job(const LinkInputs *in, InputObject *input) {
  bool is_for_lld = !input->object->elf && in->request.product == PRODUCT_LINKED_FILE &&
                    strstr(base_name(linker_name(in->line)), "lld");
  Job *job = NEW(Job);
  *job = (Job){.command = is_for_lld ? partial_link(in) : compiler_for(in, input->object), .context = input};
  job->command.captures = CAPTURE_ERRORS;
  ADD(&job->command.argv, file_for(input, NULL), "-o", scratch_path("readable.o"));
  return job;
}

// A bare -dlink often lacks some host objects, so check and the program's link look for what it has missed.
static void report_unreadable(const LinkInputs *in, const Job *job) {
  const char *problem = format("%s: %s cannot compile this object's code for -flto, so its uploads and "
                               "overrides are not seen; compile it with -ffat-lto-objects or -fno-lto",
                               ((const InputObject *)job->context)->object->name, job->command.argv.items[0]);
  if (in->request.product == PRODUCT_LINKED_FILE) fail("%s", problem);
  warn("%s", problem);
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
      report_unreadable(in, job);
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
