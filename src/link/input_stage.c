#include "link/input_stage.h"

#include "link/nvidia/recipe.h"
#include "link/rewrite/offloaded.h"
#include "policy/joining.h"
#include "stored/manifest.h"

static const DriverAnswer *answer_of_driver(LinkInputs *in) {
  if (!in->answer) {
    DriverAnswer *answer = NEW(DriverAnswer);
    *answer = ask_driver(in->line);
    in->answer = answer;
  }
  return in->answer;
}

static Strings ask_for_folders(void *context) {
  LinkInputs *in = context;
  Strings folders = {0};
  if (in->request.through_nvcc)
    add_all(&folders, toolkit_folders(in->request.toolkit, &in->request.nvcc_line));
  add_all(&folders, answer_of_driver(in)->folders);
  return folders;
}

static bool adds_inputs(const HostLine *side) {
  return ANY_REF(item, side->items, !item->name || same(item->name, "l"));
}

// Most links have no device code, and a quick look at the inputs shows that. Returns NULL if they must be
// read in full.
static Inputs *inputs_without_device_code(LinkInputs *in) {
  const Request *request = &in->request;
  if (request->product != PRODUCT_LINKED_FILE || request->lessons.missed_ids.count ||
      asks_for_binding(&request->settings))
    return NULL;
  Inputs *files = glance_at_inputs(in->line, (LaterFolders){ask_for_folders, in});
  if (!files || (in->answer && (adds_inputs(&in->answer->before) || adds_inputs(&in->answer->after))))
    return NULL;
  EACH(library, libraries_with_dependencies(files, in->line, output_name(in)).found)
    if (library->object->has_device_code) return NULL;
  return files;
}

static Inputs *all_inputs(LinkInputs *in, HostLine *line) {
  if (!in->request.through_nvcc) add_drivers_items(line, answer_of_driver(in));
  EACH(path, in->request.lessons.missed_archives)
    PUSH(line->items, (Item){.value = path, .for_linker = true});
  return read_inputs(line, (LaterFolders){ask_for_folders, in});
}

// If a device-link object on the line was made with the role `joined`, the host link takes that role too,
// unless the user chose another.
static void adopt_role_of_device_link(LinkInputs *in) {
  Settings *settings = &in->request.settings;
  EACH(link, loose_device_links(in->files)) {
    settings->is_linkable |= defines_symbol(link->object, LINKABLE_FUNCTION);
    if (settings->role_was_chosen || !is_joined(link->object->elf, NULL)) continue;
    settings->role = ROLE_JOINED;
    settings->group = joined_files_in(link->object->elf).items[0]->group;
  }
}

// So do its --cudasep-own and --cudasep-share, since the host link decides anew what is bound.
static void adopt_choices_of_device_link(LinkInputs *in) {
  EACH(link, loose_device_links(in->files))
    adopt_symbol_choices(&in->request.settings, text_record_in(link->object->elf, FLAGS_RECORD));
}

static InputObjects offloaded_objects(const Inputs *files) {
  InputObjects all = {0};
  EACH_REF(file, files->files.entries) PUSH_ALL(all, objects_with_offloaded_code(file->value));
  return all;
}

// Turns the objects of clang's offload driver into ordinary modules (link/rewrite/offloaded.h). If one cannot
// be converted and the line has --offload-link, all are left to clang, since they may call each other.
static void adopt_clangs_objects(const LinkInputs *in, HostLine *line, Inputs *files) {
  InputObjects objects = offloaded_objects(files);
  const Item *clang_links = find_item(in->line, "offload-link");
  EACH(input, objects) {
    const char *name = input->object->name;
    const char *obstacle = obstacle_to_adopting(input->object);
    if (in->request.product == PRODUCT_DEVICE_LINK || in->request.product == PRODUCT_DEVICE_IMAGE)
      fail("%s: is from clang's offload driver, and has no code that could call in to a bare -dlink; leave "
           "that step out and link with cudasep-link, or compile with --no-offload-new-driver",
           name);
    if (obstacle && clang_links) {
      explain("leaving the device code of clang's objects to clang: %s has %s", name, obstacle);
      return;
    }
  }
  EACH(input, objects)
    if (!obstacle_to_adopting(input->object)) adopt_offloaded_code(files, input);
  if (objects.count && clang_links && !MATCHES_ONE_OF(join(in->request.words, " "), "*-fopenmp*"))
    remove_item(line, clang_links);
}

const LinkInputs *open_link_inputs(Request request) {
  LinkInputs *in = NEW(LinkInputs);
  HostLine *line = NEW(HostLine);
  *in = (LinkInputs){.request = request, .line = line};
  *line = read_host_line(request.driver, request.words);
  EACH_REF(item, line->items)
    if (IS_OPTION(item, "o")) remove_item(line, item);
  Inputs *files = inputs_without_device_code(in);
  if (!files) files = all_inputs(in, line);
  in->files = files;
  adopt_role_of_device_link(in);
  adopt_choices_of_device_link(in);
  adopt_clangs_objects(in, line, files);
  return in;
}

void refuse_bad_inputs(const LinkInputs *in) {
  const char *output = in->request.output;
  if (in->files->problem) fail("%s", in->files->problem);
  if (!is_file(output)) return;
  EACH_REF(operand, in->files->operands)
    if (is_same_file(operand->file->path, output))
      fail("%s: is both an input and the output; take it off the line, or name another output", output);
}

const InputFile *open_named_input(const LinkInputs *in, const char *option, const char *path) {
  const InputFile *file = open_input(in->files, path);
  if (!file) fail("%s: %s is no object or archive; check the name, or build it first", option, path);
  return file;
}

const char *runtime_on_line(const LinkInputs *in) {
  EACH_REF(operand, in->files->operands)
    if (MATCHES_ONE_OF(base_name(operand->file->path), "libcudart.so*", "libcudart_static*.a"))
      return operand->file->path;
  return NULL;
}

RuntimeKind runtime_of_link(const LinkInputs *in) {
  const Request *request = &in->request;
  const char *file = runtime_on_line(in);
  if (file) return ends_with(file, ".a") ? RUNTIME_STATIC : RUNTIME_SHARED;
  const char *choice = request->through_nvcc ? option_value(&request->nvcc_line, "--cudart") : NULL;
  if (choice && same(choice, "shared")) return RUNTIME_SHARED;
  bool nvcc_adds_it = request->through_nvcc && request->product == PRODUCT_LINKED_FILE;
  return nvcc_adds_it && (!choice || same(choice, "static")) ? RUNTIME_STATIC : RUNTIME_NONE;
}

const char *output_name(const LinkInputs *in) {
  const Item *soname = find_item(in->line, "soname");
  return soname && soname->value ? soname->value : base_name(in->request.output);
}

Command compiler_of_link(const LinkInputs *in) {
  Command compiler = {0};
  if (in->line->is_ld)
    PUSH(compiler.argv, environment_or("CC", "cc"));
  else
    add_all(&compiler.argv, in->request.driver);
  EACH_REF(item, in->line->items)
    if (!item->for_linker && IS_OPTION(item, "target", "sysroot")) add_all(&compiler.argv, item->words);
  PUSH(compiler.environment, INSIDE_LINK "=1");
  return compiler;
}
