#include "link/missed_passes.h"

#include "base/file.h"
#include "base/path.h"
#include "base/scratch.h"
#include "base/spawn.h"
#include "base/text.h"
#include "device/names.h"
#include "format/instruction.h"
#include "link/host_passes.h"

// A library links with such modules, and fails when it is loaded.
void look_for_missed_modules(Link *link) {
  link->missed_ids = (Strings){0};
  Bytes output =
      link->plan.request.is_program || !is_file(link->staged) ? (Bytes){0} : map_file(link->staged);
  if (!processor_for(elf_machine(output)) || defers_device_link(link)) return;
  Symbols symbols = read_symbols(read_elf(link->output, output), SHT_DYNSYM);
  EACH(symbol, symbols)
    if (!symbol->defined && symbol->bind == STB_GLOBAL && starts_with(symbol->name, REGISTRAR))
      PUSH(link->missed_ids, registrar_id(symbol->name));
}

static bool holds_module(const Inputs *inputs, const char *id) {
  EACH(operand, inputs->operands) {
    InputObjects objects = objects_with_modules(operand->file);
    EACH(input, objects)
      if (!is_shared_library((*input)->object) && find_module((*input)->object->modules, id)) return true;
  }
  return false;
}

// The linker prints each file, or member, that it reads: "a.o", "libx.a", "libx.a(a.o)", "(libx.a)a.o".
void trace_missed_modules(Link *link) {
  explain("linking again: the linker took the module of %s, which the plan did not foresee",
          module_source(link->missed_ids.items[0]));
  bool all_in_sight = true;
  EACH(id, link->missed_ids) all_in_sight &= holds_module(link->inputs, *id);
  if (all_in_sight) return;
  HostLine line = read_host_line(link->driver, link->words);
  EACH(item, line.items)
    if (item->name && IS_ONE_OF(item->name, "o", "Map", "dependency-file")) item->words = (Strings){0};
  Strings arguments = host_arguments(&line);
  add_linker_word(&line, &arguments, "--trace");
  Command trace = linker_command(linker_of(link), arguments, scratch_alias("traced"));
  Strings rows = split(capture_command(&trace), '\n');
  EACH(row, rows) {
    const char *name = after(*row, "trace: ") ? after(*row, "trace: ") : *row + (**row == '(');
    const char *path = is_file(name) ? name : copy_text(name, strcspn(name, "()"));
    InputFile *file = strstr(path, scratch_folder()) ? NULL : open_input(link->inputs, path);
    if (file && file->archive && objects_with_modules(file).count && !contains(link->traced_files, path))
      PUSH(link->traced_files, path);
  }
}

void refuse_missed_module(const Link *link) {
  if (link->missed_ids.count)
    fail("%s: the linker took the module of %s from an input that cudasep could not find, so it would "
         "never register; name its object or archive on the command line",
         link->output, module_source(link->missed_ids.items[0]));
}
