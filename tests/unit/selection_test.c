// On random link lines, the archive members that cudasep chooses are those in ld's own trace.
// Usage: selection_test [SEED [LINES]], in an empty folder.
#include "base/file.h"
#include "base/spawn.h"
#include "check.h"
#include "link/resolve/selection.h"
#include <stdlib.h>

enum { SYMBOLS = 24, OBJECTS = 30, ARCHIVES = 6, LIBRARIES = 3 };

static uint64_t state;

static unsigned below(unsigned limit) {
  state = state * 6364136223846793005 + 1442695040888963407;
  return (unsigned)(state >> 33) % limit;
}

static void run(const char *command) { run_or_exit((Command){.argv = split(command, ' ')}); }

// Each object defines and refers to a few symbols. Every fourth symbol may be tentative, and the others weak:
// for one that is both, ld's choice hangs on the order of an archive's index.
static void make_object(const char *name, bool for_library) {
  static const char *const strong[] = {".globl @\n@: .quad 0\n", ".quad @\n"};
  static const char *const weak[] = {".weak @\n@: .quad 0\n", ".weak @\n.quad @\n"};
  Strings lines = split(".section .note.GNU-stack,\"\"\n.data\n", 0);
  for (unsigned symbol = below(6); symbol < SYMBOLS; symbol += 1 + below(12)) {
    const char *rare = symbol % 4 ? weak[below(2)] : for_library ? strong[0] : ".comm @,8\n";
    PUSH(lines, replace_all(below(4) ? strong[below(2)] : rare, "@", format("s%u", symbol)));
  }
  write_file("object.s", bytes_of_text(join(lines, "")));
  run(format("as object.s -o %s", name));
}

static void make_files(void) {
  for (unsigned i = 0; i < OBJECTS; i++) make_object(format("o%u.o", i), false);
  for (unsigned i = 0; i < ARCHIVES; i++)
    run(format("ar rcs%s liba%u.a o%u.o o%u.o o%u.o o%u.o", i % 3 ? "" : "T", i, 4 * i, 4 * i + 1, 4 * i + 2,
               4 * i + 3));
  for (unsigned i = 0; i < LIBRARIES; i++) {
    make_object("shared.o", true);
    run(format("ld -shared shared.o -o libd%u.so", i));
  }
  write_file("libscript.so", bytes_of_text("GROUP(liba1.a -la2 AS_NEEDED(libd0.so))"));
}

static const char *random_line(void) {
  Strings words = {0};
  unsigned loose = 4 * ARCHIVES + below(3), whole = below(2 * ARCHIVES);
  bool grouped = false;
  PUSH(words, format("-shared -z muldefs -L. o%u.o", loose));
  if (whole < ARCHIVES) PUSH(words, format("--push-state --whole-archive liba%u.a --pop-state", whole));
  for (unsigned count = 3 + below(8); count--;) {
    unsigned choice = below(12);
    if (choice < 5) PUSH(words, format(choice % 2 ? "-la%u" : "liba%u.a", below(ARCHIVES)));
    if (choice == 5) PUSH(words, format("-ld%u", below(LIBRARIES)));
    if (choice == 6 && ++loose < OBJECTS) PUSH(words, format("o%u.o", loose));
    if (choice == 7) PUSH(words, format("-u s%u", below(SYMBOLS)));
    if (choice == 8) PUSH(words, (grouped = !grouped) ? "--start-group" : "--end-group");
    if (choice == 9) PUSH(words, below(2) ? "--as-needed" : "--no-as-needed");
    if (choice == 10) PUSH(words, "-lscript");
  }
  if (grouped) PUSH(words, "--end-group");
  return join(words, " ");
}

// Objects are numbered, so a set of them is a bit mask.
static uint32_t bit_of(const char *name) {
  const char *number = strrchr(name, 'o') - 1;
  while (number[-1] != 'o') number--;
  return 1U << strtoul(number, NULL, 10);
}

static uint32_t taken_by_ld(const char *line) {
  Command ld = {.argv = split(format("ld --trace --trace -o out.so %s", line), ' ')};
  Strings trace = split(capture_command(&ld), '\n');
  uint32_t taken = 0;
  EACH(entry, trace)
    if (MATCHES_ONE_OF(entry, "*o[0-9]*.o")) taken |= bit_of(entry);
  CHECK(ld.status == 0);
  return taken;
}

static uint32_t taken_by_cudasep(const char *text) {
  HostLine line = read_host_line(split("ld", ' '), split(text, ' '));
  InputObjects objects = select_objects_as_ld(read_inputs(&line, (LaterFolders){0}), (Seeds){0},
                                              (InputObjects){0}, (InputObjects){0})
                             .objects;
  uint32_t taken = 0;
  EACH(input, objects) taken |= bit_of(input->member ? input->member->name : input->file->path);
  return taken;
}

int main(int argc, char **argv) {
  state = argc > 1 ? strtoull(argv[1], NULL, 10) : 1;
  make_files();
  for (unsigned long lines = argc > 2 ? strtoul(argv[2], NULL, 10) : 100; lines--;) {
    const char *line = random_line();
    CHECK_TEXT(format("%08x for %s", taken_by_cudasep(line), line),
               format("%08x for %s", taken_by_ld(line), line));
  }
  return failures > 0;
}
