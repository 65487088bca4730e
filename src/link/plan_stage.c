#include "link/plan_stage.h"

#include "base/file.h"
#include "format/linker_script.h"
#include "format/offload.h"
#include "link/plan/planner.h"
#include "link/plan/record.h"
#include "link/rewrite/offloaded.h"
#include "runtime/private/rivals.h"
#include "stored/manifest.h"

// A device-link object of cudasep's records the files that it was made from. They are opened here, because
// the planner may need them to make that link again, and opens no file itself.
static Table open_recorded_files(const Inputs *inputs) {
  Table files = {0};
  EACH(link, loose_device_links(inputs))
    EACH_REF(entry, read_record(link->object).entries) {
      const char *path = ((Recorded *)entry->value)->path;
      if (!table_has(&files, path)) table_add(&files, path, open_input(inputs, path));
    }
  return files;
}

// An object of clang's offload driver that could not be converted has no code to register its kernels, unless
// clang links it.
static void refuse_unlinked_offloading(const LinkInputs *in, const Plan *plan) {
  const Item *clang_links = find_item(in->line, "offload-link");
  if (clang_links && clang_links->words.count) return;
  EACH(input, plan->selection.objects)
    if (input->object->elf && read_offloaded_code(input->object->elf).has_cuda_code)
      fail("%s: has %s, which only clang can link; link with cudasep-link clang++ --offload-link, or compile "
           "it without",
           input->object->name, obstacle_to_adopting(input->object));
}

Plan plan_link(const LinkInputs *in) {
  const Request *asked = &in->request;
  bool sees_host_link = asked->product == PRODUCT_LINKED_FILE;
  PlanRequest request = {
      .settings = &asked->settings,
      .inputs = in->files,
      .recorded_files = open_recorded_files(in->files),
      .required_ids = asked->lessons.missed_ids,
      .takes_all = (asked->through_nvcc || asked->takes_all_members) && !asked->lessons.spoilt_modules,
      .takes_fallbacks = asked->lessons.needs_fallbacks,
      .sees_host_link = sees_host_link,
      .can_bind_variables = asked->product <= PRODUCT_DEVICE_LINK && runtime_of_link(in) != RUNTIME_STATIC,
      .is_program = sees_host_link && !makes_shared_library(in->line)};
  // A library with no soname is taken for a plugin, which no later link will name.
  request.is_last_link = request.is_program || (sees_host_link && !find_item(in->line, "soname"));
  Libraries libraries = libraries_with_dependencies(in->files, in->line, output_name(in));
  request.libraries = libraries.found;
  request.lacks_a_library = libraries.lacks_one;
  EACH(path, asked->settings.fallback_files) {
    const InputFile *file = open_named_input(in, "--cudasep-fallback", path);
    if (shared_library_in(file))
      PUSH(request.fallback_libraries, shared_library_in(file));
    else
      PUSH_ALL(request.fallbacks, objects_with_modules(file));
  }
  Plan plan = make_plan(request);
  refuse_unlinked_offloading(in, &plan);
  return plan;
}

// The compiler flag for branch protection (CET or BTI), if the user's modules have it. The linker marks its
// output as protected only if every object is, so the stub must not be the exception.
static const char *protection_for(const Plan *plan) {
  if (!ANY(input, plan->selection.objects,
           input->object->modules.count && has_branch_protection(input->object->elf)))
    return NULL;
  return plan->request.inputs->machine == EM_X86_64 ? "-fcf-protection" : "-mbranch-protection=standard";
}

DeviceLink device_link_for(const LinkInputs *in, const Plan *plan) {
  const Request *request = &in->request;
  const char *stem = without_suffix(base_name(request->output));
  bool is_a_step = request->product == PRODUCT_LINKED_FILE;
  return (DeviceLink){.toolkit = request->toolkit,
                      .nvcc_line = &request->nvcc_line,
                      .host_line = request->through_nvcc ? in->line : NULL,
                      .stem = is_a_step ? format("%s_dlink", stem) : stem,
                      .is_a_step = is_a_step,
                      .protection = protection_for(plan),
                      .offers_variables = plan->request.can_bind_variables && !plan->request.is_program};
}

// The patterns of --cudasep-share, and the symbols that --export-dynamic-symbol or --dynamic-list ask the
// linker to keep preemptible.
static Strings symbols_to_share(const LinkInputs *in) {
  Strings patterns = {0};
  add_all(&patterns, in->request.settings.share);
  EACH_REF(item, in->line->items) {
    if (!item->name || !item->value) continue;
    if (same(item->name, "export-dynamic-symbol")) PUSH(patterns, item->value);
    if (IS_ONE_OF(item->name, "dynamic-list", "export-dynamic-symbol-list") && is_file(item->value))
      add_all(&patterns, listed_symbols(read_text(item->value)));
  }
  return patterns;
}

BindingQuestion binding_question(const LinkInputs *in) {
  static const DataChoice private = DATA_PRIVATE, shared = DATA_SHARED;
  const Settings *settings = &in->request.settings;
  BindingQuestion question = {.exports_all = find_item(in->line, "rdynamic") ||
                                             find_item(in->line, "export-dynamic") ||
                                             find_item(in->line, "E"),
                              .request = {.own = settings->own,
                                          .share = symbols_to_share(in),
                                          .may_have_own_runtime = true,
                                          .shares_image = joins(settings)}};
  EACH(path, settings->private_files)
    table_add(&question.object_data, open_named_input(in, "--cudasep-private", path)->path, &private);
  EACH(path, settings->shared_files)
    table_add(&question.object_data, open_named_input(in, "--cudasep-share-file", path)->path, &shared);
  return question;
}

bool defers_device_link(const LinkInputs *in, const Plan *plan) {
  return in->request.settings.role == ROLE_DEFERRED ||
         (in->request.skips_device_link && !plan->leading.count);
}

bool has_cuda_libraries(const Plan *plan) {
  return ANY(library, plan->selection.libraries,
             section_named(library->object->elf, MODULE_ID_SECTION) ||
                 has_record(library->object->elf, BINDINGS_RECORD) ||
                 section_named(library->object->elf, RIVALS_SECTION));
}
