#include "link/link.h"

#include "base/path.h"
#include "base/scratch.h"
#include "base/text.h"
#include "link/edit_stage_runtimes.h"
#include "link/host_stage.h"
#include "link/host_stage_missed.h"
#include "link/rewrite/seal.h"
#include <stdio.h>

Survey survey_link(Request request) {
  const LinkInputs *in = open_link_inputs(request);
  return (Survey){in, plan_link(in)};
}

bool needs_changes(const Survey *survey) {
  const Plan *plan = &survey->plan;
  return !defers_device_link(survey->in, plan) &&
         (involves_device_code(plan) || lacks_cuda_runtime(survey->in, plan) ||
          has_large_device_code(plan, NULL));
}

// A group is whole only once its hub is linked, so a member is not judged.
static void judge_and_publish(const Survey *survey, const char *staged) {
  const Request *request = &survey->in->request;
  Strings folders = {0};
  EACH(library, survey->plan.selection.libraries)
    if (!contains(folders, folder_of((*library)->file->path)))
      PUSH(folders, folder_of((*library)->file->path));
  if (request->settings.role != ROLE_DEFERRED && !request->settings.members.count &&
      has_cuda_libraries(&survey->plan) && is_file(staged))
    request->judge_output(&request->settings, staged, request->output, folders);
  publish_output(staged, request->output);
}

static const char *make_linked_file(const Survey *survey) {
  if (!needs_changes(survey)) return link_host_code_as_given(survey->in);
  const LinkedCode *code = link_device_code(survey->in, survey->plan, NULL);
  Edits edits = edit_for_linked_file(survey->in, code);
  return link_host_code(survey->in, code, &edits);
}

static void make_product_without_host_link(const Survey *survey) {
  const Request *request = &survey->in->request;
  const char *staged = stage_output(request->output);
  const LinkedCode *code =
      link_device_code(survey->in, survey->plan, request->product == PRODUCT_DEVICE_IMAGE ? staged : NULL);
  if (request->product == PRODUCT_DEVICE_LINK)
    write_draft(edit_device_link_object(survey->in, code), staged, request->output);
  if (request->product == PRODUCT_SEALED_ARCHIVE)
    write_sealed_archive(&code->plan, code->object, code->bindings, staged);
  publish_output(staged, request->output);
}

// NOLINTNEXTLINE(misc-no-recursion): a second try that misses a module fails
void run_link(const Survey *survey) {
  Request request = survey->in->request;
  refuse_bad_inputs(survey->in);
  if (request.product != PRODUCT_LINKED_FILE) {
    make_product_without_host_link(survey);
    return;
  }
  const char *staged = make_linked_file(survey);
  request.missed = find_missed_modules(survey->in, &survey->plan, staged);
  if (!request.missed.ids.count) {
    judge_and_publish(survey, staged);
    return;
  }
  remove(staged);
  Survey again = survey_link(request);
  run_link(&again);
}

MissedModules run_unchanged(const Survey *survey, Strings command) {
  const Request *request = &survey->in->request;
  bool is_judged = has_cuda_libraries(&survey->plan);
  if (survey->plan.request.is_program && !is_judged && !request->uses_temporary_files)
    replace_process(command);
  const char *staged =
      is_judged && !is_special(request->output) ? stage_in_place(request->output) : request->output;
  run_or_exit((Command){.argv = command});
  MissedModules missed = find_missed_modules(survey->in, &survey->plan, staged);
  if (missed.ids.count)
    remove(staged);
  else
    judge_and_publish(survey, staged);
  return missed;
}
