// The linker may take a module that the plan did not foresee, from an archive that only a wrapper knows of,
// say. Its registrar is then undefined in the output, which would fail to load.

#include "base/file.h"
#include "base/scratch.h"
#include "link/host_stage.h"

static Strings undefined_registrars(const char *name, Bytes output) {
  Strings ids = {0};
  Symbols symbols =
      processor_for(elf_machine(output)) ? read_symbols(read_elf(name, output), SHT_DYNSYM) : (Symbols){0};
  EACH_REF(symbol, symbols)
    if (!symbol->defined && symbol->bind == STB_GLOBAL && starts_with(symbol->name, REGISTRAR))
      PUSH(ids, registrar_id(symbol->name));
  return ids;
}

static bool holds_module(const Inputs *inputs, const char *id) {
  EACH_REF(operand, inputs->operands)
    EACH(input, objects_with_modules(operand->file))
      if (!is_shared_library(input->object) && find_module(input->object->modules, id)) return true;
  return false;
}

// The linker prints each file, or member, that it reads: "a.o", "libx.a", "libx.a(a.o)", "(libx.a)a.o".
static Strings traced_archives(const LinkInputs *in) {
  HostLine line = read_host_line(in->request.driver, in->request.words);
  EACH_REF(item, line.items)
    if (IS_OPTION(item, "o", "Map", "dependency-file")) remove_item(&line, item);
  Strings arguments = host_arguments(&line), archives = {0};
  add_linker_word(&line, &arguments, "--trace");
  Command trace = linker_command(linker_of(in), arguments, scratch_alias("traced"));
  EACH(row, split(capture_command(&trace), '\n')) {
    const char *name = after(row, "trace: ") ? after(row, "trace: ") : row + (*row == '(');
    const char *path = is_file(name) ? name : text_before(name, "()");
    const InputFile *file = strstr(path, scratch_folder()) ? NULL : open_input(in->files, path);
    if (file && file->archive && objects_with_modules(file).count && !contains(archives, path))
      PUSH(archives, path);
  }
  return archives;
}

bool find_missed_modules(const LinkInputs *in, const Plan *plan, const char *staged, Lessons *lessons) {
  if (plan->request.is_program || !is_file(staged) || defers_device_link(in, plan)) return false;
  Strings ids = undefined_registrars(in->request.output, map_file(staged));
  if (!ids.count) return false;
  const char *source = module_source(ids.items[0]);
  if (lessons->missed_ids.count)
    fail("%s: the linker took the module of %s from an input that cudasep could not find, so it would never "
         "register; name its object or archive on the command line",
         in->request.output, source);
  explain("linking again: the linker took the module of %s, which the plan did not foresee", source);
  bool all_in_sight = ALL(id, ids, holds_module(in->files, id));
  lessons->missed_ids = ids;
  if (!all_in_sight) lessons->missed_archives = traced_archives(in);
  return true;
}
