#include "link/input_passes.h"

#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"
#include "device/names.h"
#include "link/nvidia/recipe.h"
#include "link/plan/hub.h"
#include "link/plan/planner.h"
#include "link/plan/record.h"
#include "link/resolve/libraries.h"
#include "link/rewrite/group.h"

void read_line(Link *link) {
  link->line = read_host_line(link->driver, link->words);
  EACH(item, link->line.items)
    if (item->name && same(item->name, "o")) item->words = (Strings){0};
}

static InputFile *open_named_input(Inputs *inputs, const char *option, const char *path) {
  InputFile *file = open_input(inputs, path);
  if (!file) fail("%s: %s is no object or archive; check the name, or build it first", option, path);
  return file;
}

void add_common_files_to_hub(Link *link) {
  if (!link->settings.members.count) return;
  Inputs *opened = NEW(Inputs);
  MemberFiles members = {0};
  EACH(member, link->settings.members) {
    PUSH(members, (InputFiles){0});
    EACH(path, member->files) PUSH(LAST(members), open_named_input(opened, "--cudasep-member-input", *path));
  }
  InputFiles common = common_files(members);
  Strings paths = {0};
  EACH(file, common) PUSH(paths, as_operand((*file)->path));
  HostLine line = read_host_line(link->driver, paths);
  EACH(item, link->line.items) PUSH(line.items, *item);
  link->line = line;
}

static Strings ask_toolkit_for_folders(void *context) {
  Link *link = context;
  return toolkit_folders(&link->toolkit, &link->nvcc_line);
}

void open_inputs(Link *link) {
  link->inputs =
      read_inputs(&link->line, (LaterFolders){link->through_nvcc ? ask_toolkit_for_folders : NULL, link});
}

void leave_modules_to_group(Link *link) {
  if (link->settings.role->image == IMAGE_IN_HUB)
    link->always_needed = drop_modules_held_by_group(link->inputs, &link->settings);
}

// A device-link object that does not fit is made again, from the files that its record names.
static Table open_recorded_files(Inputs *inputs) {
  Table files = {0};
  EACH(operand, inputs->operands) {
    const Object *object = operand->file->archive ? NULL : operand->file->objects[0]->object;
    Table record = object && object->only_a_device_link ? read_record(object) : (Table){0};
    EACH(entry, record.entries) {
      const char *path = ((Recorded *)entry->value)->path;
      if (!table_has(&files, path)) table_add(&files, path, open_input(inputs, path));
    }
  }
  return files;
}

void plan_link(Link *link) {
  bool sees_host_link = link->product == PRODUCT_LINKED_FILE;
  PlanRequest request = {.settings = &link->settings,
                         .inputs = link->inputs,
                         .recorded_files = open_recorded_files(link->inputs),
                         .required_ids = link->missed_ids,
                         .takes_all = link->through_nvcc || link->settings.role->image == IMAGE_IN_HUB,
                         .sees_host_link = sees_host_link,
                         .is_program = sees_host_link && !makes_shared_library(&link->line)};
  // Nothing links against a plugin, which is a library with no soname.
  request.is_last_link = request.is_program || (sees_host_link && !find_item(&link->line, "soname"));
  request.libraries = libraries_with_dependencies(link->inputs, &link->line, output_name(link));
  if (link->product == PRODUCT_DEVICE_LINK) request.neighbours = neighbouring_libraries(link->inputs);
  EACH(path, link->settings.fallback_files) {
    InputObjects objects = objects_with_modules(open_named_input(link->inputs, "--cudasep-fallback", *path));
    EACH(object, objects) PUSH(request.fallbacks, *object);
  }
  link->plan = make_plan(request);
  link->analysed = link->analysed_output = false;
  link->exports = (Strings){0};
}

void refuse_bad_inputs(const Link *link) {
  if (link->inputs->problem) fail("%s", link->inputs->problem);
  if (!is_file(link->output)) return;
  EACH(operand, link->inputs->operands)
    if (is_same_file(operand->file->path, link->output))
      fail("%s: is both an input and the output; take it off the line, or name another output", link->output);
}
