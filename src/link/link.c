#include "link/link.h"

#include "base/scratch.h"
#include "link/host_stage.h"
#include "link/rewrite/seal.h"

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

// Checks the new file against the CUDA libraries on its line, and fails if the process would give wrong
// results. A deferred library or a member of a group is not complete by itself, so it is left to the link
// that completes it.
static void judge_linked_file(const Survey *survey, const char *staged) {
  const Request *request = &survey->in->request;
  Strings folders =
      unique(MAP(Strings, library, survey->plan.selection.libraries, folder_of(library->file->path)));
  if (request->settings.role != ROLE_DEFERRED && !request->settings.members.count &&
      has_cuda_libraries(&survey->plan) && is_file(staged))
    request->judge_output(&request->settings, staged, request->output, folders);
}

// The next two functions return the temporary path of the product. They return NULL if the attempt has failed
// in a way that added to `lessons`.

static const char *make_linked_file(const Survey *survey, Lessons *lessons) {
  const LinkInputs *in = survey->in;
  if (!needs_changes(survey)) return link_host_code_as_given(in);
  const LinkedCode *code = link_device_code(in, final_plan(in, survey->plan), NULL, lessons);
  if (!code) return NULL;
  Edits edits = edit_for_linked_file(in, code);
  return link_host_code(in, code, &edits);
}

static const char *make_other_product(const Survey *survey, Lessons *lessons) {
  const LinkInputs *in = survey->in;
  Product product = in->request.product;
  const char *staged = stage_output(in->request.output);
  const LinkedCode *code = link_device_code(in, final_plan(in, survey->plan),
                                            product == PRODUCT_DEVICE_IMAGE ? staged : NULL, lessons);
  if (!code) return NULL;
  if (product == PRODUCT_DEVICE_LINK)
    write_draft(edit_device_link_object(in, code), staged, in->request.output);
  if (product == PRODUCT_SEALED_ARCHIVE)
    write_sealed_archive(&code->plan, code->object, code->bindings, staged);
  return staged;
}

static bool publish_if_whole(const Survey *survey, const char *staged, Lessons *lessons) {
  const Request *request = &survey->in->request;
  bool is_linked_file = request->product == PRODUCT_LINKED_FILE;
  if (is_linked_file && find_missed_modules(survey->in, &survey->plan, staged, lessons)) {
    remove(staged);
    return false;
  }
  if (is_linked_file) judge_linked_file(survey, staged);
  publish_output(staged, request->output);
  return true;
}

// Each kind of lesson can be added only once, so the loop ends.
void run_link(Survey survey) {
  for (Request request = survey.in->request;; survey = survey_link(request)) {
    refuse_bad_inputs(survey.in);
    const char *staged = request.product == PRODUCT_LINKED_FILE
                             ? make_linked_file(&survey, &request.lessons)
                             : make_other_product(&survey, &request.lessons);
    if (staged && publish_if_whole(&survey, staged, &request.lessons)) return;
  }
}

bool run_unchanged(const Survey *survey, Strings command, Lessons *lessons) {
  const Request *request = &survey->in->request;
  bool is_judged = has_cuda_libraries(&survey->plan);
  bool has_work_afterwards = is_judged || may_fail_for_cuda(survey->in, &survey->plan);
  if (survey->plan.request.is_program && !has_work_afterwards && !request->uses_temporary_files)
    replace_process(command);
  const char *staged =
      is_judged && !is_special(request->output) ? stage_in_place(request->output) : request->output;
  run_users_link(survey->in, &survey->plan, command);
  return publish_if_whole(survey, staged, lessons);
}
