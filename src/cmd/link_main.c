// cudasep-link: goes before a host link. Under the name cudasep-g++, or plain g++, it is that compiler too.
#include "base/spawn.h"
#include "cmd/host_driver.h"
#include "link/cmdline/words.h"

static const char usage[] =
    "Usage: cudasep-link [OPTION]... LINKER ARGUMENT...\n"
    "Runs a host link, after adding the device link that is missing or correcting the one that is there.\n"
    "A link with no device code runs unchanged.\n"
    "cudasep-gcc, cudasep-g++, cudasep-clang++ and cudasep-gfortran are cudasep-link and that compiler in "
    "one word,\n"
    "and add the CUDA and C++ runtimes where they are missing. So is any link to it that is named "
    "cudasep-COMPILER.\n"
    "\nExamples:\n"
    "  cudasep-link g++ -shared a.o libcommon.a -lcudart -o liba.so\n"
    "  cudasep-link mpicxx main.o main.dlink.o -L. -la -lcudart -o main\n";

// The command to run if the link needs no change: the user's words without cudasep's options, of which there
// are `own_options`. Response files are kept, since the expanded line may be too long to run. That is
// impossible if one holds the linker's name or such an option.
static Strings command_as_given(Strings given, size_t own_options, Strings expanded) {
  Strings command = FILTER(Strings, word, given, !starts_with(word, "--cudasep-"));
  bool files_can_stay =
      command.count && *command.items[0] != '@' && given.count - command.count == own_options;
  return files_can_stay ? command : expanded;
}

// "cudasep-g++" and "g++" both give the path of the real g++. NULL if the program runs as cudasep-link.
static const char *compiler_in_name(const char *called_as) {
  const char *name = base_name(called_as), *compiler = without_prefix(name, "cudasep-");
  if (starts_with(name, "cudasep-link") || (name == compiler && same(name, base_name(own_path()))))
    return NULL;
  const char *path = find_program(compiler);
  if (!path) fail("%s stands for %s, which is not on PATH; install it, or put it there", name, compiler);
  return path;
}

int main(int argc, char **argv) {
  program_name = "cudasep-link";
  const char *compiler = argc ? compiler_in_name(argv[0]) : NULL;
  Strings given = {0};
  if (compiler) PUSH(given, compiler);
  for (int i = 1; i < argc; i++) PUSH(given, argv[i]);
  Strings expanded = expand_response_files(given), words = expanded;
  Settings settings = take_settings(&words, usage);
  if (!words.count) fail("no linker is named; put one first, as in: cudasep-link g++ -shared a.o -o liba.so");
  if (IS_ONE_OF(words.items[0], "--help", "-h")) print_settings_help(usage);
  if (same(words.items[0], "--version")) print_version();
  if (*words.items[0] == '-')
    fail("%s is no linker; put one first, as in: cudasep-link g++ -shared a.o -o liba.so", words.items[0]);

  HostCommand command = {.unchanged = command_as_given(given, expanded.count - words.count, words),
                         .adds_runtimes = compiler};
  if (compiler) {
    PUSH(command.driver, compiler);
    command.words = strings_from(words, 1);
  } else {
    command.driver = take_driver(&words);
    command.words = words;
  }
  act_as_linker(settings, command);
}
