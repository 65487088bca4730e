#include "link/input_passes.h"

#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"
#include "device/names.h"
#include "format/offload.h"
#include "link/nvidia/recipe.h"
#include "link/plan/hub.h"
#include "link/plan/planner.h"
#include "link/plan/record.h"
#include "link/resolve/libraries.h"
#include "link/rewrite/group.h"
#include "link/rewrite/offloaded.h"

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

static const DriverAnswer *answer_of_driver(Link *link) {
  if (!link->answer) *(link->answer = NEW(DriverAnswer)) = ask_driver(&link->line);
  return link->answer;
}

static Strings ask_for_folders(void *context) {
  Link *link = context;
  Strings folders = {0};
  if (link->through_nvcc) add_all(&folders, toolkit_folders(&link->toolkit, &link->nvcc_line));
  add_all(&folders, answer_of_driver(link)->folders);
  return folders;
}

static bool adds_inputs(const HostLine *side) {
  EACH(item, side->items)
    if (!item->name || same(item->name, "l")) return true;
  return false;
}

// Whether a glance was enough.
static bool has_no_device_code(Link *link) {
  const Settings *settings = &link->settings;
  if (link->product != PRODUCT_LINKED_FILE || link->missed_ids.count || asks_for_binding(settings))
    return false;
  link->inputs = glance_at_inputs(&link->line, (LaterFolders){ask_for_folders, link});
  if (!link->inputs ||
      (link->answer && (adds_inputs(&link->answer->before) || adds_inputs(&link->answer->after))))
    return false;
  InputObjects libraries = libraries_with_dependencies(link->inputs, &link->line, output_name(link));
  EACH(library, libraries)
    if ((*library)->object->has_device_code) return false;
  return true;
}

void open_inputs(Link *link) {
  if (has_no_device_code(link)) return;
  if (!link->through_nvcc) add_drivers_items(&link->line, answer_of_driver(link));
  EACH(path, link->traced_files) PUSH(link->line.items, (Item){.value = *path, .for_linker = true});
  link->inputs = read_inputs(&link->line, (LaterFolders){ask_for_folders, link});
}

static InputObjects offloaded_objects(const Link *link) {
  InputObjects all = {0};
  EACH(file, link->inputs->files.entries) {
    InputObjects objects = objects_with_offloaded_code(file->value);
    EACH(input, objects) PUSH(all, *input);
  }
  return all;
}

// Where clang is to link the device code, it takes all of its objects or none, since they may need each
// other.
void adopt_clangs_objects(Link *link) {
  InputObjects objects = offloaded_objects(link);
  Item *clang_links = find_item(&link->line, "offload-link");
  EACH(input, objects) {
    const char *name = (*input)->object->name, *obstacle = obstacle_to_adopting((*input)->object);
    if (link->product == PRODUCT_DEVICE_LINK || link->product == PRODUCT_DEVICE_IMAGE)
      fail("%s: is from clang's offload driver, and has no code that could call in to a bare -dlink; leave "
           "that step out and link with cudasep-link, or compile with --no-offload-new-driver",
           name);
    if (obstacle && clang_links) {
      explain("leaving the device code of clang's objects to clang: %s has %s", name, obstacle);
      return;
    }
  }
  EACH(input, objects)
    if (!obstacle_to_adopting((*input)->object)) adopt_offloaded_code(*input);
  if (objects.count && clang_links && !MATCHES_ONE_OF(join(link->words, " "), "*-fopenmp*"))
    clang_links->words = (Strings){0};
}

// Nothing would register their kernels.
void refuse_unlinked_offloading(const Link *link) {
  if (find_item(&link->line, "offload-link") && find_item(&link->line, "offload-link")->words.count) return;
  EACH(input, link->plan.selection.objects)
    if ((*input)->object->elf && read_offloaded_code((*input)->object->elf).has_cuda_code)
      fail("%s: has %s, which only clang can link; link with cudasep-link clang++ --offload-link, or compile "
           "it without",
           (*input)->object->name, obstacle_to_adopting((*input)->object));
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
                         .takes_all = link->through_nvcc || link->takes_all_members ||
                                      link->settings.role->image == IMAGE_IN_HUB,
                         .sees_host_link = sees_host_link,
                         .is_program = sees_host_link && !makes_shared_library(&link->line)};
  // Nothing links against a plugin, which is a library with no soname.
  request.is_last_link = request.is_program || (sees_host_link && !find_item(&link->line, "soname"));
  request.libraries = libraries_with_dependencies(link->inputs, &link->line, output_name(link));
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
