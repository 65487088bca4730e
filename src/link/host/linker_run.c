#include "link/host/linker_run.h"

#include "base/file.h"
#include "base/path.h"
#include "base/scratch.h"
#include "base/spawn.h"
#include "base/text.h"
#include "format/elf_draft.h"
#include "link/cmdline/words.h"
#include <ar.h>
#include <string.h>

enum { LONGEST_DIRECT_COMMAND = 100000 };

// For -hls, which nvcc does not take together with -nodlink.
static const char *script_for_large_images(Toolkit *toolkit, const NvccLine *line) {
  const char *script = scratch_path("large.ld");
  Command generate = {.argv = nvcc_command(toolkit)};
  add_all(&generate.argv, nvcc_flags(line, FOR_COMPILE | FOR_HOST));
  ADD(&generate.argv, "-hls", "gen-lcs", "-o", script);
  run_or_exit(generate);
  return script;
}

// nvcc reorders its arguments and passes them through a shell. Inside a response file they are safe from
// both.
static Strings command_through_nvcc(Linker linker, Strings arguments, const char *staged) {
  const HostLine *line = linker.line;
  if (has_option(linker.nvcc_line, "--host-linker-script"))
    ADD(&arguments, "-T", script_for_large_images(linker.toolkit, linker.nvcc_line));
  add_linker_word(line, &arguments, "-o"); // after nvcc's own, and the last one counts
  add_linker_word(line, &arguments, staged);
  const char *no_input = scratch_path("empty.a");
  write_file(no_input, bytes_of_text(ARMAG));
  Strings argv = nvcc_command(linker.toolkit);
  add_all(&argv, nvcc_flags(linker.nvcc_line, FOR_COMPILE | FOR_HOST));
  ADD(&argv, "-nodlink", "-Wno-deprecated-gpu-targets", no_input, "-o", scratch_alias("unused"), "-Xcompiler",
      format("\"%s\"", response_file(arguments)));
  return argv;
}

void run_linker(Linker linker, Strings arguments, const char *staged) {
  Command command = {0};
  PUSH(command.environment, format("TMPDIR=%s", scratch_folder()));
  if (linker.nvcc_line) {
    command.argv = command_through_nvcc(linker, arguments, staged);
  } else {
    ADD(&arguments, "-o", staged);
    add_all(&command.argv, linker.line->driver);
    if (strlen(join(arguments, " ")) > LONGEST_DIRECT_COMMAND)
      PUSH(command.argv, response_file(arguments));
    else
      add_all(&command.argv, arguments);
  }
  run_or_exit(command);
}

const char *placeholder_library(const HostLine *line, uint16_t machine, const char *soname) {
  const char *path = scratch_alias(base_name(soname)), *no_input = scratch_path("empty.o");
  write_draft(draft_new(machine), no_input, no_input);
  Strings arguments = {0};
  ADD(&arguments, "-shared", "-nostdlib", no_input);
  add_linker_word(line, &arguments, format("-soname=%s", soname));
  run_linker((Linker){.line = line}, arguments, path);
  return path;
}

void correct_dependency_file(const HostLine *line, const char *staged, const char *output) {
  const Item *option = find_item(line, "dependency-file");
  if (!option || !is_file(option->value)) return;
  const char *text = replace_all(read_text(option->value), staged, output);
  text = replace_all(text, format("%s/", base_name(folder_of(staged))),
                     ""); // where the linker respelled the path
  // The temporary files were made by this program, so the link depends on it in their place.
  const char *maker = replace_all(own_path(), " ", "\\ "), *scratch = base_name(scratch_folder());
  Strings lines = split(text, '\n'), corrected = {0};
  EACH(row, lines) {
    if (!strstr(*row, scratch))
      PUSH(corrected, *row);
    else if (!ends_with(*row, ":"))
      PUSH(corrected, format("  %s%s", maker, ends_with(*row, "\\") ? " \\" : ""));
  }
  write_file(option->value, bytes_of_text(format("%s\n", join(corrected, "\n"))));
}
