#include "cmd/host_driver.h"

#include "base/path.h"
#include "base/spawn.h"
#include "base/text.h"
#include "cmd/link_check.h"
#include "cmd/nvcc_driver.h"
#include "link/host/host_sources.h"
#include "link/host/nvcc_script.h"
#include "link/host_passes.h"
#include "link/passes.h"
#include "policy/binding_record.h"
#include <stdlib.h>
#include <string.h>

// CMake puts a link launcher before every command of a link rule.
static bool is_no_linker(const char *program) {
  return MATCHES_ONE_OF(base_name(program), "ar", "*-ar", "*-ar-*", "*ranlib*", "cmake", "rm", "*strip",
                        "*objcopy", "true");
}

static bool is_known_tool(const char *program) {
  return is_linker_name(program) || is_no_linker(program) ||
         MATCHES_ONE_OF(base_name(program), "*[gc]++", "*[gc]++-[0-9]*", "cc", "*gcc", "*gcc-[0-9]*",
                        "*clang", "*clang-[0-9]*", "*gfortran*", "mpi*", "nvcc", "cudasep-cc");
}

static bool is_program(const char *word) {
  return *word != '-' && !MATCHES_ONE_OF(word, "*.[oa]", "*.so", "*.so.*", "*.c*", "*.[fF]*") &&
         find_program(word);
}

// A launcher may have options of its own, as in `nice -n 5 g++`. Where no compiler is known by its name, the
// programs at the front are taken for launchers and a compiler.
Strings take_driver(Strings *words) {
  size_t last = 0;
  while (last < words->count &&
         !(is_known_tool(words->items[last]) &&
           (!last || (!same(words->items[last - 1], "-o") && is_program(words->items[last])))))
    last++;
  if (last == words->count)
    for (last = 0; last + 1 < words->count && is_program(words->items[last + 1]);) last++;
  Strings driver = {0};
  for (size_t i = 0; i <= last; i++) PUSH(driver, words->items[i]);
  *words = (Strings){words->items + driver.count, words->count - driver.count, 0};
  return driver;
}

// Whether device code is on the line at all, used or not.
static bool has_archived_modules(const Link *link) {
  EACH(operand, link->inputs->operands)
    if (operand->file->archive && objects_with_modules(operand->file).count) return true;
  return false;
}

static bool offers_second_names(const Link *link) {
  EACH(library, link->plan.request.libraries)
    EACH(symbol, (*library)->object->symbols)
      if (symbol->type == STT_FUNC &&
          (public_name(symbol->name) != symbol->name ||
           (link->plan.request.is_program && starts_with(symbol->name, CALL_PREFIX))))
        return true;
  return false;
}

// The stub of an added device link is compiled by the line's own compiler, so that it is for the same
// processor.
static NvccLine nvcc_line_for(const HostLine *line, const char *compiler) {
  Strings words = {0};
  PUSH(words, "-Wno-deprecated-gpu-targets");
  NvccLine given = read_nvcc_line(words);
  compiler = replace_all(compiler, "gfortran", "g++");
  if (has_option(&given, "--compiler-bindir") || environment("NVCC_CCBIN") ||
      starts_with(base_name(compiler), "mpi") ||
      !MATCHES_ONE_OF(base_name(compiler), "*g++*", "*gcc*", "*clang*") || !find_program(compiler))
    return given;
  ADD(&words, "-ccbin", compiler, "-allow-unsupported-compiler");
  const Item *target = find_item(line, "target"), *sysroot = find_item(line, "sysroot");
  if (target) ADD(&words, "-Xcompiler", format("--target=%s", target->value));
  if (sysroot && !sysroot->for_linker && is_special(path_in(sysroot->value, "usr/include/sys")))
    ADD(&words, "-Xcompiler", format("--sysroot=%s", sysroot->value));
  return read_nvcc_line(words);
}

static _Noreturn void finish_link(Link *link) {
  if (link->answer && link->answer->compiler && !has_option(&link->nvcc_line, "--compiler-bindir") &&
      !link->takes_all_members)
    link->nvcc_line = nvcc_line_for(&link->line, link->answer->compiler);
  forget_flag_variables();
  echoing_commands = find_item(&link->line, "v");
  run_link(link);
  exit(0);
}

// The script makes a device link of its own. So cudasep takes its host link, and makes the device link anew.
static void link_for_nvcc_script(Link *link, HostCommand command) {
  NvccScriptLink script = read_nvcc_script_link(command.unchanged);
  if (!script.driver.count) {
    explain("this link runs unchanged: its compiler is a script over nvcc, which does more than link");
    run_unchanged(link, command.unchanged);
    exit(0);
  }
  *link = (Link){.settings = link->settings,
                 .toolkit.named = link->settings.nvcc ? link->settings.nvcc : script.nvcc,
                 .output = link->output,
                 .driver = script.driver,
                 .words = script.words,
                 .judge_output = check_link};
  HostLine line = read_host_line(link->driver, link->words);
  link->nvcc_line = nvcc_line_for(&line, LAST(link->driver));
  link->takes_all_members = true;
  add_device_code_flags(&link->nvcc_line, script.device_flags);
  survey_link(link);
  finish_link(link);
}

void act_as_linker(Settings settings, HostCommand command) {
  const char *program = LAST(command.driver);
  if (is_no_linker(program) || environment(INSIDE_LINK)) replace_process(command.unchanged);
  if (IS_ONE_OF(base_name(program), "nvcc", "cudasep-cc")) {
    if (!settings.nvcc && strchr(program, '/') && !leads_back_here(program)) settings.nvcc = program;
    act_as_nvcc(contains(command.words, "-dlink") ? settings_for_device_link(settings) : settings,
                command.words);
  }
  HostLine line = read_host_line(command.driver, command.words);
  if (does_not_link(&line) || !command.words.count || settings.role->image == IMAGE_LATER)
    replace_process(command.unchanged);
  const Item *output = find_item(&line, "o");
  Link link = {.settings = settings,
               .toolkit.named = settings.nvcc,
               .output = output ? output->value : "a.out",
               .driver = command.driver,
               .words = has_sources(&line) ? without_sources(&line) : command.words,
               .nvcc_line = nvcc_line_for(&line, program),
               .adds_runtimes = command.adds_runtimes,
               .judge_output = check_link};
  EACH(word, command.unchanged) link.uses_response_file |= **word == '@';
  survey_link(&link);
  if (does_not_link(&link.line)) replace_process(command.unchanged); // as the driver has it
  if (link.answer && link.answer->runs_nvcc && needs_changes(&link)) link_for_nvcc_script(&link, command);
  bool needs_sources = has_sources(&line) &&
                       (needs_changes(&link) || has_archived_modules(&link) || offers_second_names(&link));
  if (!needs_sources && !needs_changes(&link)) {
    explain("this link has no device code, and runs unchanged");
    if (run_unchanged(&link, command.unchanged)) exit(0);
  }
  if (has_sources(&line)) link.words = with_sources_compiled(&line);
  if (has_sources(&line) || link.missed_ids.count) survey_link(&link);
  finish_link(&link);
}
