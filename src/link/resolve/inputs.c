#include "link/resolve/inputs.h"

#include "base/file.h"
#include "device/names.h"
#include "format/file_kind.h"
#include "format/linker_script.h"
#include "format/offload.h"

enum { NESTING_LIMIT = 16, SCRIPT_LIMIT = 10000 };

// What the options so far say about the next file.
typedef struct {
  Operand operand;
  bool archives_only; // -Bstatic
  bool raw;           // -b binary: the files are data
} State;

typedef struct {
  Inputs *inputs;
  const HostLine *line;
  LaterFolders later;
  bool has_later_folders;
  bool glancing, saw_device_code;
  Table glanced;   // the paths of archives
  Table found;     // the names of a -l -> its path
  Strings folders; // all that are searched so far
  Strings script_folders;
  const char *sysroot; // "" for none
  State state;
  VECTOR(State) saved;        // by --push-state
  VECTOR(size_t) open_groups; // where each began
  unsigned script_count;
} Reader;

bool lists_input(InputObjects objects, const InputObject *input) {
  return ANY(listed, objects, listed == input);
}

size_t object_count(const InputFile *file) { return file->archive ? file->archive->members.count : 1; }

const InputObject *lone_object(const InputFile *file) { return file->archive ? NULL : file->objects[0]; }

const InputObject *shared_library_in(const InputFile *file) {
  return lone_object(file) && is_shared_library(lone_object(file)->object) ? lone_object(file) : NULL;
}

InputObjects loose_device_links(const Inputs *inputs) {
  InputObjects loose = MAP_REF(InputObjects, operand, inputs->operands, lone_object(operand->file));
  return FILTER(InputObjects, input, loose, input && input->object->only_a_device_link);
}

static const InputObject *new_input(InputObject fields) {
  static size_t count;
  InputObject *input = NEW(InputObject);
  *input = fields;
  input->number = count++;
  return input;
}

const InputObject *generated_input(const Object *object, const ElfDraft *draft) {
  return new_input((InputObject){.object = object, .draft = draft});
}

const InputObject *member_object(const InputFile *file, size_t index) {
  if (file->objects[index]) return file->objects[index];
  const Member *member = &file->archive->members.items[index];
  Bytes bytes = member_bytes(member);
  if (file_kind(bytes) != KIND_ELF && file_kind(bytes) != KIND_BITCODE) return NULL;
  const Object *object = read_object(member_title(file->archive, member), bytes);
  REMEMBERED(const InputObject *, file->objects[index]) =
      new_input((InputObject){.object = object, .file = file, .member = member});
  return file->objects[index];
}

InputObjects objects_with_modules(const InputFile *file) {
  if (file->with_modules) return *file->with_modules;
  InputObjects objects = {0};
  if (!file->archive) PUSH(objects, file->objects[0]);
  for (size_t i = 0; file->archive && i < file->archive->index.count; i++) {
    const IndexEntry *entry = &file->archive->index.items[i];
    const InputObject *input =
        starts_with(entry->symbol, WRAPPER) ? member_object(file, entry->member) : NULL;
    if (input && !(objects.count && LAST(objects) == input)) PUSH(objects, input);
  }
  InputObjects *known = NEW(InputObjects);
  *known = objects;
  REMEMBERED(const InputObjects *, file->with_modules) = known;
  return objects;
}

InputObjects objects_with_offloaded_code(const InputFile *file) {
  InputObjects objects = {0};
  for (size_t i = 0; i < object_count(file); i++) {
    bool may = !file->archive || may_hold_device_code(member_bytes(&file->archive->members.items[i]));
    const InputObject *input = may ? member_object(file, i) : NULL;
    if (input && input->object->elf && !is_shared_library(input->object) &&
        read_offloaded_code(input->object->elf).has_cuda_code)
      PUSH(objects, input);
  }
  return objects;
}

// The objects and files belong to `inputs`, so whoever may change that may change them.
void adopt_version(Inputs *inputs, const InputObject *input, const Object *version, const char *new_symbol) {
  (void)inputs;
  InputObject *adopted = (InputObject *)input;
  adopted->object = version;
  adopted->draft = draft_copy(version->elf);
  adopted->adopted = true;
  if (!input->member) return;
  InputFile *file = (InputFile *)input->file;
  Archive *archive = (Archive *)file->archive;
  PUSH(archive->index, (IndexEntry){new_symbol, INDEX_IN(archive->members, input->member)});
  file->with_modules = NULL;
}

// nvlink and lld take an archive that has no index.
static void make_index(const InputFile *file, Archive *archive) {
  for (size_t i = 0; i < archive->members.count; i++) {
    const InputObject *input = member_object(file, i);
    if (!input) continue;
    EACH_REF(symbol, input->object->symbols)
      if (symbol->defined && symbol->bind != STB_LOCAL) PUSH(archive->index, (IndexEntry){symbol->name, i});
  }
}

// The first ELF file of the line says which processor the link is for.
static bool is_foreign(const Inputs *inputs, Bytes bytes) {
  uint16_t machine = file_kind(bytes) == KIND_ELF ? elf_machine(bytes) : EM_NONE;
  return machine == OTHER_MACHINE || (machine && inputs->machine && machine != inputs->machine);
}

// An archive goes by its first member.
static Bytes first_object_in(const char *path, Bytes bytes) {
  return file_kind(bytes) == KIND_ARCHIVE ? first_member_bytes(path, bytes) : bytes;
}

static void find_machine(Inputs *inputs, const HostLine *line) {
  EACH_REF(item, line->items) {
    if (inputs->machine) return;
    uint16_t machine = !item->name && is_file(item->value)
                           ? elf_machine(first_object_in(item->value, map_file(item->value)))
                           : EM_NONE;
    if (machine != OTHER_MACHINE && machine != EM_CUDA) inputs->machine = machine;
  }
}

static const InputFile *read_input_file(const char *path, Bytes bytes) {
  InputFile *file = NEW(InputFile);
  file->path = path;
  if (file_kind(bytes) == KIND_ARCHIVE) {
    Archive *archive = read_archive(path, bytes);
    file->archive = archive;
    file->objects = allocate(archive->members.count, sizeof *file->objects);
    if (!archive->indexed) make_index(file, archive);
  } else {
    const InputObject **only = NEW(const InputObject *);
    *only = new_input((InputObject){.object = read_object(path, bytes), .file = file});
    file->objects = only;
  }
  return file;
}

const InputFile *open_input(const Inputs *inputs, const char *path) {
  const char *identity = is_file(path) ? file_identity(path) : NULL;
  if (!identity) return NULL;
  if (table_has(&inputs->files, identity)) return table_get(&inputs->files, identity);
  Bytes bytes = map_file(path);
  FileKind kind = file_kind(bytes);
  if ((kind != KIND_ARCHIVE && kind != KIND_ELF && kind != KIND_BITCODE) || is_foreign(inputs, bytes))
    return NULL;
  if (!inputs->machine) REMEMBERED(uint16_t, inputs->machine) = elf_machine(first_object_in(path, bytes));
  const InputFile *file = read_input_file(path, bytes);
  table_add(&REMEMBERED(Table, inputs->files), identity, file);
  return file;
}

static void report(Reader *reader, const char *problem) {
  if (!reader->inputs->problem) reader->inputs->problem = problem;
}

static const char *under_sysroot(const Reader *reader, const char *path) {
  const char *rest = *path == '=' ? path + 1 : after(path, "$SYSROOT");
  return rest ? format("%s%s", reader->sysroot, rest) : path;
}

static void add_later_folders(Reader *reader) {
  reader->has_later_folders = true;
  Strings asked = reader->later.ask ? reader->later.ask(reader->later.context) : (Strings){0};
  EACH(folder, asked) PUSH(reader->folders, under_sysroot(reader, folder));
  add_all(&reader->folders, reader->inputs->folders);
  add_all(&reader->folders, reader->script_folders);
  EACH(folder, STRINGS("/usr/local/lib64", "/usr/local/lib", "/usr/lib64", "/usr/lib"))
    PUSH(reader->folders, format("%s%s", reader->sysroot, folder));
}

// The first of `names` in the first folder that has one. ld passes over libraries for other processors.
static const char *search(Reader *reader, Strings names) {
  const char *key = join(names, "/");
  for (size_t i = 0; !table_has(&reader->found, key); i++) {
    if (i == reader->folders.count && !reader->has_later_folders) add_later_folders(reader);
    if (i == reader->folders.count) return NULL;
    EACH(name, names) {
      const char *path = path_in(reader->folders.items[i], name);
      if (!table_has(&reader->found, key) && is_file(path) &&
          !is_foreign(reader->inputs, first_object_in(path, map_file(path))))
        table_add(&reader->found, key, path);
    }
  }
  return table_get(&reader->found, key);
}

static void add_file(Reader *reader, Operand operand, const char *path, unsigned depth);

static void add_library(Reader *reader, Operand operand, const char *name, unsigned depth) {
  const char *archive = *name == ':' ? name + 1 : format("lib%s.a", name);
  Strings names = {0};
  if (*name != ':' && !reader->state.archives_only) PUSH(names, format("lib%s.so", name));
  PUSH(names, archive);
  const char *path = search(reader, names);
  if (!path) return; // the linker may know more folders, and complains if it does not
  const char *beside = ends_with(path, ".so") && *name != ':' && !reader->glancing
                           ? find_file(reader->inputs->folders, archive)
                           : NULL;
  if (beside) operand.beside = open_input(reader->inputs, beside);
  add_file(reader, operand, path, depth);
}

static const char *find_script_input(Reader *reader, const char *script, const char *name) {
  name = under_sysroot(reader, name);
  const char *nearby =
      *name == '/' ? format("%s%s", reader->sysroot, name) : path_in(folder_of(script), name);
  if (is_file(nearby)) return nearby;
  if (is_file(name)) return name;
  return search(reader, STRINGS(name));
}

static void open_group(Reader *reader) {
  if (reader->open_groups.count == NESTING_LIMIT)
    fail("groups of archives nest more than %d deep; one group is enough", NESTING_LIMIT);
  PUSH(reader->open_groups, reader->inputs->operands.count);
}

static void close_group(Reader *reader) {
  if (!reader->open_groups.count) return;
  Group group = {.first = LAST(reader->open_groups), .end = reader->inputs->operands.count};
  reader->open_groups.count--;
  if (group.end > group.first) PUSH(reader->inputs->groups, group);
}

static void add_script(Reader *reader, Operand operand, const char *path, unsigned depth) {
  if (depth >= NESTING_LIMIT || ++reader->script_count > SCRIPT_LIMIT)
    fail("%s: linker scripts nest more than %d deep, or number more than %d; look for one that names itself",
         path, NESTING_LIMIT, SCRIPT_LIMIT);
  LinkerScript script = read_linker_script(read_text(path));
  add_all(reader->has_later_folders ? &reader->folders : &reader->script_folders, script.folders);
  add_all(&reader->inputs->undefined, script.undefined);
  EACH_REF(entry, script.inputs) {
    Operand inner = operand;
    inner.from_script = true;
    inner.as_needed |= entry->as_needed;
    if (entry->group && (entry == script.inputs.items || entry[-1].group != entry->group)) open_group(reader);
    if (starts_with(entry->name, "-l")) {
      add_library(reader, inner, entry->name + 2, depth + 1);
    } else {
      const char *found = find_script_input(reader, path, entry->name);
      if (found) add_file(reader, inner, found, depth + 1);
    }
    if (entry->group && entry[1].group != entry->group) close_group(reader);
  }
}

// Every command of a script has a bracket or a semicolon.
// ld takes any text file for a script, but an empty or stray one deserves a clearer message.
static bool looks_like_script(Bytes bytes) {
  return file_kind(bytes) == KIND_TEXT &&
         (strpbrk(text_of(bytes), "({;*") || strstr(text_of(bytes), "INCLUDE"));
}

// Looks for signs of device code in an object or archive, without keeping it open. Returns false for any
// other kind of file, which the caller must open.
static bool glance_at(Reader *reader, const char *path) {
  if (table_has(&reader->glanced, path)) return true;
  Bytes bytes = borrow_file(path);
  FileKind kind = file_kind(bytes);
  bool is_plain = kind == KIND_ARCHIVE || kind == KIND_BITCODE || is_relocatable(bytes);
  if (kind == KIND_ARCHIVE) {
    Archive *archive = read_archive(path, bytes);
    reader->saw_device_code |= ANY_REF(member, archive->members, may_hold_device_code(member_bytes(member)));
  } else if (is_plain) {
    reader->saw_device_code |= may_hold_device_code(bytes);
  }
  return_file(bytes);
  if (kind == KIND_ARCHIVE) table_add(&reader->glanced, path, NULL);
  return is_plain;
}

static void add_file(Reader *reader, Operand operand, const char *path, unsigned depth) {
  if (reader->glancing && glance_at(reader, path)) return;
  operand.file = open_input(reader->inputs, path);
  if (operand.file) {
    PUSH(reader->inputs->operands, operand);
    return;
  }
  Bytes bytes = map_file(path);
  if (is_foreign(reader->inputs, bytes))
    report(reader,
           format("%s: is built for another processor than the first input; build all for one", path));
  else if (looks_like_script(bytes))
    add_script(reader, operand, path, depth);
  else
    report(reader, format("%s: is %s; build it again, or take it off the line", path,
                          bytes.size ? "no object, archive, shared library or linker script" : "empty"));
}

static void add_operand(Reader *reader, const Item *item) {
  if (is_file(item->value)) {
    add_file(reader, reader->state.operand, item->value, 0);
  } else if (!item->for_linker) { // after -Wl, the word may be the value of an unknown option
    report(reader, format("%s: %s; check the name, or build it first", item->value,
                          is_special(item->value) ? "is not a regular file" : "No such file or directory"));
  }
}

static Strings names_in_expression(const char *expression) {
  char *text = copy_of_text(expression);
  for (char *at = text; (at = strpbrk(at, "+-*/()&|"));) *at = ' ';
  return split(text, ' ');
}

// lld and mold also take archive members for the functions of -init and -fini.
static bool makes_symbol_undefined(const Reader *reader, const char *option) {
  return IS_ONE_OF(option, "u", "e") ||
         (IS_ONE_OF(option, "init", "fini") && reader->inputs->resolves_backwards);
}

static void apply_option(Reader *reader, const char *name, const char *value) {
  State *state = &reader->state;
  if (IS_ONE_OF(name, "whole-archive", "no-whole-archive"))
    state->operand.whole = !starts_with(name, "no-");
  else if (IS_ONE_OF(name, "as-needed", "no-as-needed"))
    state->operand.as_needed = !starts_with(name, "no-");
  else if (IS_ONE_OF(name, "start-lib", "end-lib"))
    state->operand.lazy = same(name, "start-lib");
  else if (IS_ONE_OF(name, "Bstatic", "static", "Bdynamic"))
    state->archives_only = !same(name, "Bdynamic");
  else if (same(name, "b") && value)
    state->raw = same(value, "binary");
  else if (same(name, "push-state"))
    PUSH(reader->saved, *state);
  else if (same(name, "pop-state") && reader->saved.count)
    *state = reader->saved.items[--reader->saved.count];
  else if (makes_symbol_undefined(reader, name) && value)
    PUSH(reader->inputs->undefined, value);
  else if (same(name, "defsym") && value && strchr(value, '='))
    add_all(&reader->inputs->undefined, names_in_expression(strchr(value, '=') + 1));
  else if (same(name, "undefined-glob") && value)
    PUSH(reader->inputs->undefined_patterns, value);
  else if (same(name, "wrap") && value)
    PUSH(reader->inputs->wrapped, value);
  if (IS_ONE_OF(name, "start-group", "start-lib")) open_group(reader);
  if (IS_ONE_OF(name, "end-group", "end-lib")) close_group(reader);
}

// -L and -static hold for the whole line, wherever they stand. The driver puts its own -L first.
static void read_global_options(Reader *reader) {
  const Item *sysroot = find_item(reader->line, "sysroot");
  reader->sysroot = sysroot ? sysroot->value : "";
  reader->inputs->resolves_backwards =
      MATCHES_ONE_OF(base_name(linker_name(reader->line)), "*lld*", "*mold*");
  for (int for_linker = 0; for_linker < 2; for_linker++)
    EACH_REF(item, reader->line->items) {
      if (!item->name || item->for_linker != for_linker) continue;
      if (same(item->name, "L")) PUSH(reader->inputs->folders, under_sysroot(reader, item->value));
      if (same(item->name, "L") && (!for_linker || reader->line->is_ld))
        PUSH(reader->folders, LAST(reader->inputs->folders));
      reader->state.archives_only |= !for_linker && IS_ONE_OF(item->name, "static", "static-pie");
    }
}

static Inputs *read_items(Reader *reader) {
  const HostLine *line = reader->line;
  find_machine(reader->inputs, line);
  read_global_options(reader);
  if (!makes_shared_library(line)) PUSH(reader->inputs->undefined, "main");
  EACH_REF(item, line->items) {
    reader->state.operand.item = item;
    reader->state.operand.in_group = reader->open_groups.count;
    if (!item->name) {
      if (!reader->state.raw) add_operand(reader, item);
    } else if (same(item->name, "l")) {
      add_library(reader, reader->state.operand, item->value, 0);
    } else if (same(item->name, "T") && is_file(item->value)) {
      add_script(reader, reader->state.operand, item->value, 0);
    } else {
      apply_option(reader, item->name, item->value);
    }
    if (reader->saw_device_code) return NULL;
  }
  while (reader->open_groups.count) close_group(reader);
  return reader->inputs;
}

Inputs *read_inputs(const HostLine *line, LaterFolders later) {
  return read_items(&(Reader){.inputs = NEW(Inputs), .line = line, .later = later});
}

Inputs *glance_at_inputs(const HostLine *line, LaterFolders later) {
  return read_items(&(Reader){.inputs = NEW(Inputs), .line = line, .later = later, .glancing = true});
}
