#include "link/host/linker_run.h"

#include "base/scratch.h"
#include "format/elf_draft.h"
#include "link/cmdline/words.h"
#include "link/host/driver.h"
#include "link/nvidia/recipe.h"
#include <ar.h>
#include <unistd.h>

// For -hls, which nvcc does not take together with -nodlink.
static const char *script_for_large_images(Toolkit *toolkit, const NvccLine *line) {
  const char *script = scratch_path("large.ld");
  Command generate = {.argv = STRINGS(nvcc_of(toolkit))};
  add_all(&generate.argv, nvcc_flags(line, FOR_COMPILE | FOR_HOST));
  if (has_option(line, "--augment-host-linker-script")) PUSH(generate.argv, "-aug-hls");
  ADD(&generate.argv, "-hls", "gen-lcs", "-o", script);
  run_or_exit(generate);
  return script;
}

// nvcc reorders its arguments and passes them through a shell. Inside a response file they are safe from
// both.
static Strings command_through_nvcc(Linker linker, Strings arguments, const char *staged) {
  const HostLine *line = linker.line;
  add_linker_words(line, &arguments, STRINGS("-o", staged)); // after nvcc's own, and the last one counts
  if (echoing_commands) note("the host compiler's file of arguments holds %s", shell_text(arguments));
  const char *no_input = scratch_file("empty.a", bytes_of_text(ARMAG));
  Strings argv = STRINGS(nvcc_of(linker.toolkit));
  add_all(&argv, nvcc_flags(linker.nvcc_line, FOR_COMPILE | FOR_HOST));
  ADD(&argv, "-nodlink", "-Wno-deprecated-gpu-targets", no_input, "-o", scratch_alias("unused"), "-Xcompiler",
      format("\"%s\"", response_file(arguments)));
  return argv;
}

static Strings within_limits(Linker linker, Strings arguments) {
  Strings file = {0};
  if (linker.uses_response_file || is_long_line(arguments)) PUSH(file, response_file(arguments));
  return file.count ? file : arguments;
}

Command linker_command(Linker linker, Strings given, const char *staged) {
  Command command = {0};
  Strings arguments = {0};
  add_all(&arguments, given);
  if (!linker.nvcc_line) {
    ADD(&arguments, "-o", staged);
    add_all(&command.argv, linker.line->driver);
    add_all(&command.argv, within_limits(linker, arguments));
  } else {
    if (has_option(linker.nvcc_line, "--host-linker-script"))
      ADD(&arguments, "-T", script_for_large_images(linker.toolkit, linker.nvcc_line));
    // CMake reads what nvcc -v prints of this step.
    if (!echoing_commands)
      command = host_link_command(linker.toolkit, linker.nvcc_line, within_limits(linker, arguments), staged);
    if (!command.argv.count) command = (Command){.argv = command_through_nvcc(linker, arguments, staged)};
  }
  ADD(&command.environment, format("TMPDIR=%s", scratch_folder()), INSIDE_LINK "=1");
  return command;
}

// A linker's messages name the file that it writes, so they are caught and given the output's name. A
// terminal is left to the linker, which prints in colour only there.
const Command *run_linker(Linker linker, Strings arguments, const char *staged, const char *output) {
  Command *command = NEW(Command);
  *command = linker_command(linker, arguments, staged);
  if (staged != output && !isatty(STDERR_FILENO)) command->captures = CAPTURE_ERRORS;
  bool succeeded = run_command(command);
  if (command->captures) fputs(replace_all(command->printed, staged, output), stderr);
  return succeeded ? NULL : command;
}

const char *placeholder_library(const HostLine *line, uint16_t machine, const char *soname) {
  const char *path = scratch_alias(base_name(soname)),
             *no_input = write_temporary_draft(draft_new(machine), "empty.o");
  Strings arguments = STRINGS("-shared", "-nostdlib", no_input);
  add_linker_word(line, &arguments, format("-soname=%s", soname));
  const Command *failed = run_linker((Linker){.line = line}, arguments, path, path);
  if (failed) exit_like(failed);
  return path;
}
