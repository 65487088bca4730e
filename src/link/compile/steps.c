#include "link/compile/steps.h"

#include "base/spawn.h"

const CompileStep *step_of_kind(const CompileSteps *steps, StepKind kind) {
  return FIND_REF(step, steps->steps, step->kind == kind);
}

// With no output for a step that is not known.
static CompileStep classify(const DryStep *step, const char *object) {
  Strings argv = step->argv;
  const char *output = value_after(argv, "-o");
  if (starts_with(join(argv, " "), "-- Filter Dependencies -- > ") && argv.count == 6)
    return (CompileStep){LIST_DEPENDENCIES, argv, LAST(argv)};
  if (step->needs_shell) return (CompileStep){0};
  bool names_files = value_after(argv, "--module_id_file_name") && value_after(argv, "--stub_file_name");
  bool makes_id = contains(argv, "--gen_module_id_file");
  if (same(step->tool, "cudafe++") && names_files && makes_id)
    return (CompileStep){HOST_FRONT_END, argv, value_after(argv, "--gen_c_file_name")};
  if (same(step->tool, "cicc") && names_files && !makes_id)
    return (CompileStep){DEVICE_FRONT_END, argv, output};
  if (same(step->tool, "ptxas")) return (CompileStep){ASSEMBLE, argv, output};
  if (same(step->tool, "fatbinary") && word_with_prefix(argv, EMBED_OPTION))
    return (CompileStep){PACK, argv, word_with_prefix(argv, "--create=")};
  if (contains(argv, "-E") && output && ends_with(output, ".ii"))
    return (CompileStep){PREPROCESS, argv, output};
  if (contains(argv, "-c") && output && same(output, object))
    return (CompileStep){HOST_COMPILE, argv, output};
  return (CompileStep){0};
}

static bool has_usual_shape(const CompileSteps *steps) {
  size_t counts[HOST_COMPILE + 1] = {0};
  EACH_REF(step, steps->steps) {
    if (!step->output) return false;
    counts[step->kind]++;
  }
  // Any other line is a piece of a command with a line break in it.
  EACH(line, split(steps->warnings, '\n'))
    if (!starts_with(line, "nvcc warning")) return false;
  return counts[HOST_FRONT_END] == 1 && counts[DEVICE_FRONT_END] && counts[PACK] == 1 &&
         counts[HOST_COMPILE] == 1 && LAST(steps->steps).kind == HOST_COMPILE;
}

CompileSteps read_compile_steps(Strings nvcc_argv, const char *object) {
  Command query = {0};
  PUSH(query.argv, nvcc_argv.items[0]);
  // With threads, nvcc would have a shell collect each step's messages.
  NvccLine line = read_nvcc_line(strings_from(nvcc_argv, 1));
  EACH_REF(argument, line.arguments)
    if (!argument->option || !same(argument->option->name, "--threads"))
      add_all(&query.argv, argument->words);
  PUSH(query.argv, "--dryrun");
  DryRun run = read_dry_run(capture_command(&query));
  CompileSteps steps = {
      .environment = run.environment, .temporaries = run.temporaries, .warnings = run.warnings};
  EACH_REF(step, run.steps) PUSH(steps.steps, classify(step, object));
  return !query.status && has_usual_shape(&steps) ? steps : (CompileSteps){0};
}
