#include "cmd/host_driver.h"

#include "cmd/link_check.h"
#include "cmd/nvcc_driver.h"
#include "link/host/host_sources.h"
#include "link/host/nvcc_script.h"
#include "link/link.h"

// CMake puts its linker launcher before every command of a link rule, and so before ar and ranlib too.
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

// The index of the word that names the compiler or linker. Launchers may come before it, with options of
// their own, as in `nice -n 5 g++`.
static size_t index_of_linker(Strings words) {
  for (size_t i = 0; i < words.count; i++) {
    if (!is_known_tool(words.items[i])) continue;
    if (i == 0 || (!same(words.items[i - 1], "-o") && is_program(words.items[i]))) return i;
  }
  // No name is known, so it is taken to be the last of the programs at the front.
  size_t last = 0;
  while (last + 1 < words.count && is_program(words.items[last + 1])) last++;
  return last;
}

Strings take_driver(Strings *words) {
  size_t last = index_of_linker(*words);
  Strings driver = {0};
  for (size_t i = 0; i <= last; i++) PUSH(driver, words->items[i]);
  *words = (Strings){words->items + driver.count, words->count - driver.count, 0};
  return driver;
}

// Whether an archive on the line has relocatable device code, used or not.
static bool has_archived_modules(const Inputs *inputs) {
  return ANY_REF(operand, inputs->operands,
                 operand->file->archive && objects_with_modules(operand->file).count);
}

// The nvcc options for a device link that cudasep adds to a host link. A device link includes a little host
// code. That is compiled by the line's own compiler where nvcc can use it, so that it is for the same
// processor.
static NvccLine nvcc_line_for(const HostLine *line, const char *compiler) {
  Strings words = STRINGS("-Wno-deprecated-gpu-targets");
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

// nvcc cannot use a wrapper such as mpicxx as its host compiler. If the wrapper has said which compiler it
// runs, the device link gets that one.
static _Noreturn void finish_link(Survey survey) {
  LinkInputs in = *survey.in;
  if (in.answer && in.answer->compiler && !has_option(&in.request.nvcc_line, "--compiler-bindir") &&
      !in.request.takes_all_members)
    in.request.nvcc_line = nvcc_line_for(in.line, in.answer->compiler);
  forget_flag_variables();
  echoing_commands = find_item(in.line, "v");
  run_link((Survey){&in, survey.plan});
  exit(0);
}

// For a compiler that is a script over nvcc, such as Kokkos's nvcc_wrapper. nvcc would add a device link of
// its own. So cudasep asks which host link it would run, and does that with cudasep's device link.
static _Noreturn void link_for_nvcc_script(const Survey *survey, HostCommand command) {
  NvccScriptLink script = read_nvcc_script_link(command.unchanged);
  if (!script.driver.count) {
    explain("this link runs unchanged: its compiler is a script over nvcc, which does more than link");
    run_unchanged(survey, command.unchanged, &(Lessons){0});
    exit(0);
  }
  const Settings *settings = &survey->in->request.settings;
  HostLine line = read_host_line(script.driver, script.words);
  Request request = {.settings = *settings,
                     .toolkit = &(Toolkit){.named = settings->nvcc ? settings->nvcc : script.nvcc},
                     .output = survey->in->request.output,
                     .driver = script.driver,
                     .words = script.words,
                     .nvcc_line = nvcc_line_for(&line, LAST(script.driver)),
                     .takes_all_members = true,
                     .judge_output = check_link};
  request.nvcc_line = with_device_code_flags(&request.nvcc_line, script.device_flags);
  finish_link(survey_link(request));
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
  if (does_not_link(&line) || !command.words.count || settings.role == ROLE_DEFERRED)
    replace_process(command.unchanged);
  const Item *output = find_item(&line, "o");
  Request request = {.settings = settings,
                     .toolkit = &(Toolkit){.named = settings.nvcc},
                     .output = output ? output->value : "a.out",
                     .driver = command.driver,
                     .words = has_sources(&line) ? without_sources(&line) : command.words,
                     .nvcc_line = nvcc_line_for(&line, program),
                     .adds_runtimes = command.adds_runtimes,
                     .judge_output = check_link};
  EACH(word, command.unchanged) request.uses_response_file |= *word == '@';
  Survey survey = survey_link(request);
  if (does_not_link(survey.in->line)) replace_process(command.unchanged); // by the driver's own account
  if (survey.in->answer && survey.in->answer->runs_nvcc && needs_changes(&survey))
    link_for_nvcc_script(&survey, command);
  bool sources_may_matter = has_sources(&line) && has_archived_modules(survey.in->files);
  if (!sources_may_matter && !needs_changes(&survey)) {
    explain("this link has no device code, and runs unchanged");
    if (run_unchanged(&survey, command.unchanged, &request.lessons)) exit(0);
  }
  if (has_sources(&line)) {
    refuse_source_as_output(&line, request.output);
    request.words = with_sources_compiled(&line);
  }
  finish_link(has_sources(&line) || request.lessons.missed_ids.count ? survey_link(request) : survey);
}
