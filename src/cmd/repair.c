// cudasep repair: writes a copy of a library in which registration is hidden and what belongs to its image
// binds inside it. Only the dynamic symbol table changes. Returns false if the copy still has a fault.
#include "cmd/verbs.h"

#include "audit/checks/repair_plan.h"
#include "audit/code/built_file.h"
#include "audit/report/output.h"
#include "audit/report/report.h"
#include "base/file.h"
#include "base/scratch.h"
#include "cmd/link_check.h"
#include "format/demangle.h"
#include <sys/stat.h>

// Changes the symbol's visibility in place. The loader keeps one definition of an STB_GNU_UNIQUE symbol for
// the process whatever its visibility, so such a symbol becomes weak too.
static void change_symbol(const Binary *library, size_t index, Change change) {
  const Symbol *symbol = &library->symbols.items[index];
  unsigned char *entry =
      (unsigned char *)section_of_type(library->elf, SHT_DYNSYM)->bytes.data + index * sizeof(Elf64_Sym);
  unsigned char *other = entry + offsetof(Elf64_Sym, st_other);
  *other = (unsigned char)((*other & ~3) | (change == CHANGE_REGISTRATION ? STV_HIDDEN : STV_PROTECTED));
  if (symbol->bind == STB_GNU_UNIQUE)
    entry[offsetof(Elf64_Sym, st_info)] = (unsigned char)ELF64_ST_INFO(STB_WEAK, symbol->type);
}

static void write_copy(const char *input, Bytes bytes, const char *output) {
  const char *staged = stage_output(output);
  struct stat status;
  write_file(staged, bytes);
  if (stat(input, &status) != 0 || chmod(staged, status.st_mode & 0777) != 0) fail_to_write(output);
  publish_output(staged, output);
}

bool run_repair(const Options *options) {
  const char *path = options->operands.items[0], *output = options->output.items[0];
  if (is_same_file(path, output))
    fail("%s: is the input, which is never changed; name another output", output);
  inputs_stay_unchanged = false; // the changes live in the mapping's pages
  Bytes bytes = map_file(path);
  BuiltFile input = read_built_file(path, bytes);
  if (!same(input.kind, "library"))
    fail("%s: is no shared library; %s", path,
         input.binary ? "a program's symbols already bind inside it, so repair its libraries"
                      : "link it with cudasep-cc");
  const Binary *library = input.binary;
  RepairPlan plan = plan_repair(&(Loaded){.binary = library}, options->own, options->share);
  const Change *changes = plan.changes;
  size_t counts[CHANGE_ASKED_DATA + 1] = {0};
  Strings left = {0};
  for (size_t i = 1; holds_device_code(library) && i < library->symbols.count; i++) {
    if (changes[i] == CHANGE_DATA && !options->data) {
      PUSH(left, library->symbols.items[i].name);
    } else if (changes[i]) {
      change_symbol(library, i, changes[i]);
      counts[changes[i]]++;
    }
  }
  Findings findings = faults_of_file(path, bytes, options->library_path, false);
  left = demangle_all(left);
  write_copy(path, bytes, output);

  printf("%s: wrote %s: hid %s, and bound %s and %s inside it%s\n", program_name, printable(output),
         counted(counts[CHANGE_REGISTRATION], "registration symbol"),
         counted(counts[CHANGE_FUNCTION], "function"),
         counted(counts[CHANGE_DATA] + counts[CHANGE_ASKED_DATA], "variable"),
         holds_device_code(library) ? "" : "; it has no device code");
  fflush(stdout);
  if (left.count)
    warn("not cured: data that stands for device state can still bind to another library (%s). If this "
         "library sets its own state up, add --data. If that is done once for the process, no repair helps: "
         "build with CUDASEP_ROLE=joined",
         printable(list_briefly(left)));
  if (plan.hooks.count)
    warn("not cured: weak functions that reach this library's device code stay replaceable, since they may "
         "be hooks (%s); if they are inline functions, name them with --own",
         printable(list_briefly(demangle_all(plan.hooks))));
  if (count_faults(&findings)) warn("not cured: %s", counted(count_faults(&findings), "fault"));
  warn_of_faults(&findings);
  return !count_faults(&findings);
}
