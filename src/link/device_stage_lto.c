#include "link/device_stage_lto.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/scratch.h"
#include "base/text.h"
#include "link/nvidia/recipe.h"
#include "link/rewrite/copies.h"
#include <string.h>

static Command host_compiler(const LinkInputs *in, const DeviceLink *link, const Object *object) {
  Command command = {.captures = CAPTURE_ERRORS};
  if (!in->request.through_nvcc && !in->line->is_ld) {
    add_all(&command.argv, in->request.driver);
    ADD(&command.environment, INSIDE_LINK "=1");
    return command;
  }
  const Recipe *recipe = recipe_for(link->toolkit, device_link_flags(link->nvcc_line));
  const char *compiler = recipe->understood ? recipe->stub.items[0] : "cc", *clang = find_program("clang");
  ADD(&command.argv, !object->elf && clang && !strstr(compiler, "clang") ? clang : compiler);
  command.environment = recipe->environment;
  return command;
}

// The last word of the command is its output.
static Job *compile_job(const LinkInputs *in, const DeviceLink *link, InputObject *input) {
  Job *job = NEW(Job);
  *job = (Job){.command = host_compiler(in, link, input->object), .context = input};
  if (input->object->elf)
    ADD(&job->command.argv, "-r", "-nostdlib", "-flto", "-flinker-output=nolto-rel", "-ffunction-sections",
        "-fdata-sections");
  else
    ADD(&job->command.argv, "-c", "-O2", "-ffunction-sections", "-fdata-sections", "-x", "ir");
  ADD(&job->command.argv, "-fPIC", file_for(input, NULL), "-o", scratch_path("readable.o"));
  return job;
}

bool compile_opaque_objects(const LinkInputs *in, const Plan *plan, const DeviceLink *link) {
  Jobs jobs = {0};
  EACH(input, plan->selection.objects)
    if ((*input)->object->opaque) PUSH(jobs, compile_job(in, link, *input));
  run_jobs(jobs, job_limit_of(link), (Meanwhile){0});
  bool has_news = false;
  EACH(job, jobs) {
    InputObject *input = (*job)->context;
    if ((*job)->state != JOB_DONE) continue;
    if ((*job)->command.status) {
      warn("%s: %s cannot compile this object's code for -flto, so its uploads are not seen; compile it with "
           "-ffat-lto-objects or -fno-lto",
           input->object->name, (*job)->command.argv.items[0]);
      return false;
    }
    input->object = read_object(input->object->name, map_file(LAST((*job)->command.argv)));
    has_news |= !input->object->opaque;
  }
  return has_news;
}
