// cudasep-link: goes before a host link.
#include "base/path.h"
#include "base/spawn.h"
#include "base/text.h"
#include "cmd/nvcc_driver.h"
#include "link/cmdline/settings.h"
#include "link/cmdline/words.h"
#include "link/host/host_sources.h"
#include "link/nvidia/toolkit.h"
#include "link/passes.h"
#include "link/runtime_passes.h"
#include "policy/binding_record.h"
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: cudasep-link [OPTION]... LINKER ARGUMENT...\n"
    "Runs a host link, after adding the device link that is missing or correcting the one that is there.\n"
    "A link with no device code runs unchanged.\n"
    "\nExamples:\n"
    "  cudasep-link g++ -shared a.o libcommon.a -lcudart -o liba.so\n"
    "  cudasep-link mpicxx main.o main.dlink.o -L. -la -lcudart -o main\n";

static bool is_launcher(const char *word) {
  return IS_ONE_OF(base_name(word), "ccache", "sccache", "distcc", "icecc");
}

// CMake puts a link launcher before every command of a link rule.
static bool is_no_linker(const char *program) {
  return MATCHES_ONE_OF(base_name(program), "ar", "*-ar", "*-ar-*", "*ranlib*", "cmake", "rm", "*strip",
                        "*objcopy", "true");
}

static bool does_not_link(const HostLine *line) {
  EACH(item, line->items)
    if (item->name &&
        (same(item->name, "r") ||
         (!item->for_linker && IS_ONE_OF(item->name, "c", "S", "E", "M", "MM", "###", "fsyntax-only"))))
      return true;
  return false;
}

// Whether device code is on the line at all, used or not.
static bool has_archived_modules(const Link *link) {
  EACH(operand, link->inputs->operands)
    if (operand->file->archive && objects_with_modules(operand->file).count) return true;
  return false;
}

static bool offers_kernels(const Link *link) {
  EACH(library, link->plan.request.libraries)
    EACH(symbol, (*library)->object->symbols)
      if (symbol->type == STT_FUNC && public_name(symbol->name) != symbol->name) return true;
  return false;
}

// The flags of an added device link: NVCC_*_FLAGS, and the line's own compiler for the stub.
static NvccLine nvcc_line_for(const char *driver) {
  Strings words = {0};
  PUSH(words, "-Wno-deprecated-gpu-targets");
  NvccLine line = read_nvcc_line(words);
  if (has_option(&line, "--compiler-bindir") || environment("NVCC_CCBIN") ||
      starts_with(base_name(driver), "mpi") ||
      !MATCHES_ONE_OF(base_name(driver), "*g++*", "*gcc*", "*clang*"))
    return line;
  ADD(&words, "-ccbin", driver, "-allow-unsupported-compiler");
  return read_nvcc_line(words);
}

static _Noreturn void link_with(Settings settings, Strings driver, Strings words, Strings unchanged) {
  HostLine line = read_host_line(driver, words);
  if (does_not_link(&line) || settings.role->image == IMAGE_LATER) replace_process(unchanged);
  const Item *output = find_item(&line, "o");
  Link link = {.settings = settings,
               .toolkit.named = settings.nvcc,
               .output = output ? output->value : "a.out",
               .driver = driver,
               .words = without_sources(&line),
               .nvcc_line = nvcc_line_for(LAST(driver))};
  survey_link(&link);
  if (has_sources(&line) && (involves_device_code(&link.plan) || has_archived_modules(&link) ||
                             offers_kernels(&link) || lacks_cuda_runtime(&link))) {
    link.words = with_sources_compiled(&line);
    survey_link(&link);
  } else if (!involves_device_code(&link.plan) && !lacks_cuda_runtime(&link)) {
    explain("this link has no device code, and runs unchanged");
    run_unchanged(&link, unchanged);
  }
  forget_flag_variables();
  run_link(&link);
  exit(0);
}

// A response file stays one, since the line may be too long for anything else; unless it holds the linker's
// name or some of the `own_options` of cudasep.
static Strings command_as_given(Strings given, size_t own_options, Strings expanded) {
  Strings command = {0};
  EACH(word, given)
    if (!starts_with(*word, "--cudasep-")) PUSH(command, *word);
  bool files_can_stay =
      command.count && *command.items[0] != '@' && given.count - command.count == own_options;
  return files_can_stay ? command : expanded;
}

int main(int argc, char **argv) {
  program_name = "cudasep-link";
  Strings given = {0};
  for (int i = 1; i < argc; i++) PUSH(given, argv[i]);
  Strings expanded = expand_response_files(given), words = expanded, driver = {0};
  Settings settings = take_settings(&words, usage);
  if (!words.count) fail("no linker is named; put one first, as in: cudasep-link g++ -shared a.o -o liba.so");
  if (IS_ONE_OF(words.items[0], "--help", "-h")) print_settings_help(usage);
  if (same(words.items[0], "--version")) print_version();
  if (*words.items[0] == '-')
    fail("%s is no linker; put one first, as in: cudasep-link g++ -shared a.o -o liba.so", words.items[0]);

  Strings unchanged = command_as_given(given, expanded.count - words.count, words);
  do PUSH(driver, *words.items++);
  while (--words.count && is_launcher(LAST(driver)));
  if (is_no_linker(LAST(driver))) replace_process(unchanged);
  if (IS_ONE_OF(base_name(LAST(driver)), "nvcc", "cudasep-cc")) {
    if (!settings.nvcc && strchr(LAST(driver), '/') && !leads_back_here(LAST(driver)))
      settings.nvcc = LAST(driver);
    act_as_nvcc(contains(words, "-dlink") ? settings_for_device_link(settings) : settings, words);
  }
  link_with(settings, driver, words, unchanged);
}
