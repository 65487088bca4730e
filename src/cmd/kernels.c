// inspect --kernels, graph --kernels and diff: what kernels need of the GPU, and what they call.
#include "cmd/verbs.h"

#include "audit/code/built_file.h"
#include "audit/report/kernel_changes.h"
#include "audit/report/kernel_table.h"
#include "audit/report/output.h"
#include "base/file.h"

// The kernels of an object, an archive, a cubin or a fat binary.
static KernelSurveys survey_unloadable_file(const char *path, const BuiltFile *input) {
  Units units = units_of_file(input);
  if (units.count && ALL_REF(unit, units, unit->kind == UNIT_MODULE))
    fail("%s: its device code is not linked yet, and the link sets these figures; name the library or "
         "program",
         path);
  KernelCode code = kernel_code_in(path, units);
  return survey_kernels(&code);
}

static bool is_named(const LoadRequest *request, const Loaded *file) {
  const char *path = file->binary->path;
  return (request->program && file->binary == request->program) ||
         ANY(plugin, request->plugins, is_same_file(plugin->path, path));
}

// The named files are listed. A file that stores the image of joined libraries stands for those too, and
// files with no device code stand for all of their libraries.
static Files files_to_list(const LoadRequest *request, const Process *process) {
  Files named = FILTER(Files, file, process->files, is_named(request, file));
  bool has_code = ANY(file, named, holds_device_code(file->binary));
  bool stores_image = ANY(file, named, stored_key_of(file->binary->elf).was_requested);
  return FILTER(Files, file, process->files,
                is_named(request, file) || (stores_image && file->joined.count) ||
                    (!has_code && !is_from_nvidia(file->name)));
}

// A stored image is listed under the libraries whose kernels it holds. If one is missing, it is all there is.
static bool leaves_image_to_libraries(const Process *process, const Loaded *file) {
  return !file->joined.count && stored_key_of(file->binary->elf).exists && is_complete_process(process);
}

// A private library may leave its device link to another file, under which its kernels then appear.
static bool is_listed_with_its_image(Files listed, const Loaded *file, const KernelCode *code) {
  return !file->joined.count && code->shares_images && ANY(other, listed, other == file->home);
}

static KernelSurveys survey_process(const LoadRequest *request) {
  Process process = load_process(request);
  bind_symbols(&process);
  place_joined_files(&process);
  EACH_REF(library, process.missing)
    if (!is_from_nvidia(library->name))
      warn("cannot find %s, which %s needs, so its device code is left out; name its folder with "
           "--library-path",
           printable(library->name), printable(library->needed_by->name));
  KernelSurveys kernels = {0};
  Files listed = files_to_list(request, &process);
  EACH(file, listed) {
    KernelCode code = kernel_code_of(&process, file);
    if (is_listed_with_its_image(listed, file, &code)) code = kernel_code_in(file->name, code.whole);
    if (leaves_image_to_libraries(&process, file)) code.images = (Units){0};
    PUSH_ALL(kernels, survey_kernels(&code));
  }
  return kernels;
}

static KernelSurveys survey_files(const Options *options, Strings paths) {
  LoadRequest request = {.local = options->local, .library_path = options->library_path};
  KernelSurveys kernels = {0};
  EACH(path, paths) {
    BuiltFile input = read_built_file(path, map_file(path));
    if (!input.binary)
      PUSH_ALL(kernels, survey_unloadable_file(path, &input));
    else if (!input.binary->dynamic.program)
      PUSH(request.plugins, input.binary);
    else if (!request.program)
      request.program = input.binary;
    else
      fail("%s: is a second program; name one program, and its plugins", path);
  }
  PUSH_ALL(kernels, survey_process(&request));
  return kernels;
}

bool run_kernels(const Options *options) {
  const char *path = options->operands.items[0];
  KernelSurveys kernels = survey_files(options, options->operands);
  if (options->verb == GRAPH)
    print_kernel_graph(kernels);
  else if (options->json)
    print_kernels_as_json(path, kernels);
  else
    print_kernel_table(path, kernels);
  return true;
}

bool run_diff(const Options *options) {
  KernelSurveys before = survey_files(options, STRINGS(options->operands.items[0]));
  KernelSurveys now = survey_files(options, STRINGS(options->operands.items[1]));
  bool has_grown = print_kernel_changes(before, now, options->json);
  return !(has_grown && options->fail_on_growth);
}
