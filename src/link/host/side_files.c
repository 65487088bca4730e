#include "link/host/side_files.h"

#include "base/file.h"
#include "base/scratch.h"
#include "format/file_kind.h"

// With a version script and no soname, gold, lld and mold name the base version after the output file.
bool depends_on_output_name(const HostLine *line) {
  if (find_item(line, "version-script") && !find_item(line, "soname") &&
      MATCHES_ONE_OF(linker_name(line), "*gold*", "*lld*", "*mold*"))
    return true;
  return ANY_REF(item, line->items,
                 IS_OPTION(item, "Map", "M", "print-map", "dependency-file", "gsplit-dwarf", "save-temps"));
}

bool has_leaked_its_name(const char *staged) {
  if (files_beside(staged).count) return true;
  Bytes bytes = is_file(staged) ? map_file(staged) : (Bytes){0};
  if (file_kind(bytes) != KIND_ELF || elf_machine(bytes) == OTHER_MACHINE) return false;
  const char *folder = base_name(folder_of(staged));
  const ElfFile *file = read_elf(staged, bytes);
  return ANY_REF(section, file->sections,
                 section->bytes.size && !(section->header.sh_flags & SHF_EXECINSTR) &&
                     !strstr(section->name, "fatbin") && bytes_contain(section->bytes, folder));
}

// A temporary file's path is SCRATCH/NUMBER-NAME, or SCRATCH/NUMBER-d/NAME. A linker may have respelled
// SCRATCH.
static const char *key_of(const char *path) {
  const char *serial = strstr(path, base_name(scratch_folder())) + strlen(base_name(scratch_folder())) + 1;
  return copy_text(serial, strspn(serial, "0123456789"));
}

static const char *as_prerequisite(const char *path) {
  return replace_all(replace_all(replace_all(path, "$", "$$"), "#", "\\#"), " ", "\\ ");
}

// Replaces each temporary file's path by that of the input which it stood for. Some stand for no input, such
// as the new device link. In a dependency file those become cudasep's own program, and in a map they keep
// their base names.
static Bytes with_lasting_names(const char *text, const Table *copies, bool for_make) {
  Table by_key = {0};
  EACH_REF(copy, copies->entries) table_add(&by_key, key_of(copy->key), copy);
  Buffer result = {0};
  const char *folder = base_name(scratch_folder());
  for (const char *found; (found = strstr(text, folder));) {
    const char *start = found;
    const char *end = found + strcspn(found, " \t\n(:");
    while (start > text && !strchr(" \t\n(", start[-1])) start--;
    const char *path = copy_text(start, (size_t)(end - start));
    const TableEntry *copy = found[strlen(folder)] == '/' ? table_get(&by_key, key_of(path)) : NULL;
    // The copy's base name may go on past `end`, since it can hold spaces or brackets.
    const char *name = copy ? base_name(copy->key) : NULL;
    const char *last_part = end - strlen(base_name(path));
    if (name && starts_with(last_part, name))
      end = last_part + strlen(name);
    else if (name && starts_with(last_part, as_prerequisite(name)))
      end = last_part + strlen(as_prerequisite(name));
    const char *lasting = for_make ? own_path() : base_name(path);
    if (copy) lasting = copy->value;
    put_bytes(&result, bytes_of(text, (size_t)(start - text)));
    put_bytes(&result, bytes_of_text(for_make ? as_prerequisite(lasting) : lasting));
    text = end;
  }
  put_bytes(&result, bytes_of_text(text));
  return contents_of(result);
}

void correct_map(const HostLine *line, const Table *copies, const char *output) {
  const Item *option = find_item(line, "Map");
  if (!option || !option->value) return;
  // ld replaces % by the output's name, and takes a folder for the place of OUTPUT.map.
  const char *path = replace_all(option->value, "%", output);
  if (is_special(path)) path = format("%s/%s.map", path, base_name(output));
  if (ends_with(option->value, "%")) path = format("%s.map", path);
  if (is_file(path)) write_file(path, with_lasting_names(file_text(path), copies, false));
}

void correct_dependency_file(const HostLine *line, const LineEdits *edits, const Table *copies,
                             const Inputs *inputs) {
  const Item *option = find_item(line, "dependency-file");
  if (!option || !is_file(option->value)) return;
  const char *text = text_of(with_lasting_names(file_text(option->value), copies, true));
  const char *colon = strstr(text, ": ");
  // An input that cudasep took off the line has still shaped the output, so it is added as a prerequisite.
  Strings more = {0}, targets = {0};
  EACH_REF(operand, inputs->operands) {
    const char *path = as_prerequisite(operand->file->path);
    if (!is_left_out(edits, operand->item) || !colon || strstr(text, format("\n%s:\n", path))) continue;
    ADD(&more, " ", path);
    ADD(&targets, "\n", path, ":\n");
  }
  if (!colon) colon = text;
  write_file(option->value, bytes_of_text(format("%.*s%s%s%s", (int)(colon - text) + 1, text, join(more, ""),
                                                 *colon ? colon + 1 : "", join(targets, ""))));
}
