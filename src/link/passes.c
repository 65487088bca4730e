#include "link/passes.h"

#include "base/path.h"
#include "base/scratch.h"
#include "base/spawn.h"
#include "link/binding_passes.h"
#include "link/device_passes.h"
#include "link/following_passes.h"
#include "link/host_passes.h"
#include "link/input_passes.h"
#include "link/joined_passes.h"
#include "link/missed_passes.h"
#include "link/runtime_passes.h"
#include "link/size_passes.h"
#include <stdio.h>

void survey_link(Link *link) {
  read_line(link);
  add_common_files_to_hub(link);
  open_inputs(link); // no further than it takes to see that there is no device code
  adopt_role_of_device_link(link);
  adopt_clangs_objects(link);
  leave_modules_to_group(link);
  plan_link(link);
  refuse_unlinked_offloading(link);
}

static void join_device_code(Link *link) {
  refuse_what_cannot_join(link);
  make_joined_stub(link);
  refuse_broken_set(link);
  store_joined_image(link);
}

static void make_device_code(Link *link) {
  if (joins(&link->settings))
    join_device_code(link);
  else
    link_device_code(link); // it may settle for another plan
  record_imports(link);
  add_device_runtime(link);
  // The set of inputs is final from here on.
  decide_bindings(link);
}

static void link_as_planned(Link *link) {
  make_device_code(link);
  add_follower(link);
  rewrite_takeovers(link);
  rewrite_registration(link);
  rewrite_group_references(link);
  rewrite_bound_symbols(link);
  rewrite_exports(link);
  keep_needed_libraries(link);
  if (joins(&link->settings)) keep_supplying_libraries(link);
  add_missing_runtimes(link);
  move_large_code_aside(link);
  do {
    write_copies(link);
    link_host_code(link);
    look_for_missed_modules(link);
  } while (must_bind_again(link));
  finish_binding(link);
}

// `link->staged` has a first try at the output.
static void link_missed_modules(Link *link) {
  if (!link->missed_ids.count) return;
  trace_missed_modules(link);
  survey_link(link);
  link_as_planned(link);
  refuse_missed_module(link);
}

static void make_linked_file(Link *link) {
  choose_where_to_link(link);
  if (needs_changes(link)) {
    link_as_planned(link);
  } else {
    link_host_code_as_given(link);
    look_for_missed_modules(link);
  }
  link_missed_modules(link);
  correct_side_files(link);
}

void run_link(Link *link) {
  refuse_bad_inputs(link);
  set_stale_links_aside(link);
  inherit_device_flags(link);
  if (link->product != PRODUCT_LINKED_FILE) link->staged = stage_output(link->output);
  switch (link->product) {
  case PRODUCT_LINKED_FILE:
    make_linked_file(link);
    break;
  case PRODUCT_DEVICE_LINK:
    make_device_code(link);
    add_follower_to_device_link(link);
    rewrite_takeovers(link);
    rewrite_bound_symbols(link);
    write_device_link_object(link);
    break;
  case PRODUCT_DEVICE_IMAGE:
    link_device_code(link);
    break;
  case PRODUCT_SEALED_ARCHIVE:
    make_device_code(link);
    seal_archive(link);
    break;
  }
  if (meets_other_device_code(link)) link->judge_output(link);
  publish_output(link->staged, link->output);
}

bool run_unchanged(Link *link, Strings command) {
  if (link->plan.request.is_program && !has_cuda_libraries(link) && !link->uses_temporary_files)
    replace_process(command);
  link->staged =
      has_cuda_libraries(link) && !is_special(link->output) ? stage_in_place(link->output) : link->output;
  run_or_exit((Command){.argv = command});
  look_for_missed_modules(link);
  if (link->missed_ids.count) {
    remove(link->output); // it could not be loaded
    trace_missed_modules(link);
    return false;
  }
  if (meets_other_device_code(link)) link->judge_output(link);
  publish_output(link->staged, link->output);
  return true;
}
