#include "link/compile/seed.h"

#include "base/file.h"
#include "link/cmdline/words.h"
#include "link/compile/prefix_map.h"

typedef struct {
  Digest digest;
  Strings folders; // of -I
  Table seen;
  Strings files;
} Scan;

static void add_file(Scan *scan, const char *name, const char *own_folder) {
  const char *path = own_folder && is_file(path_in(own_folder, name)) ? path_in(own_folder, name)
                                                                      : find_file(scan->folders, name);
  if (path && table_add(&scan->seen, real_path(path), NULL)) PUSH(scan->files, path);
}

// Adds the file to the digest, and queues the headers that it includes. #if is ignored, since a header too
// many does no harm. Only the -I folders are searched, so the system's and the toolkit's headers are left
// out.
static void scan_file(Scan *scan, const char *path) {
  Bytes bytes = map_file(path);
  digest_bytes(&scan->digest, bytes);
  for (const char *at = text_of(bytes); (at = strchr(at, '#'));) {
    const char *name = after(at + 1 + strspn(at + 1, " \t"), "include");
    at++;
    if (name) name += strspn(name, " \t");
    if (name && (*name == '"' || *name == '<'))
      add_file(scan, text_before(name + 1, "\">\n"), *name == '"' ? folder_of(path) : NULL);
  }
}

// Removes from an absolute path in `word` the leading folders that it has in common with the working folder,
// since those depend on where the checkout is. In /home/me/app/build, -I/home/me/app/include becomes
// -I/include.
static const char *without_checkout(const char *word) {
  const char *path = strchr(word, '/'), *here = real_path(".");
  if (!path || !here) return word;
  size_t common = 0;
  for (size_t i = 0; path[i] && (path[i] == here[i] || (!here[i] && path[i] == '/')); i++) {
    if (path[i] == '/' || (!path[i + 1] && (!here[i + 1] || here[i + 1] == '/')))
      common = path[i] == '/' ? i : i + 1;
    if (!here[i]) break;
  }
  return format("%.*s%s", (int)(path - word), word, path + common);
}

static const char *portable(PrefixMaps maps, const char *word) {
  EACH_REF(map, maps) word = replace_all(word, map->from, map->to);
  return without_checkout(word);
}

// Whether the argument can change the compiled code: a flag for the host compiler, or an option of nvcc's
// other than those for files, for the link and for dependencies.
static bool may_shape_code(const Argument *argument) {
  const NvccOption *option = argument->option;
  if (!option) return !argument->value;
  return !(option->properties & (INTERPRETED | FOR_LINK | HOW_TO_RUN)) &&
         !starts_with(option->short_name, "-M");
}

const char *seed_option(const NvccLine *line, const char *source, const char *identity, bool outlasts_edits) {
  PrefixMaps maps = prefix_maps_of(line);
  Scan scan = {0};
  Strings first = {0};
  digest_text(&scan.digest, portable(maps, identity));
  EACH_REF(argument, line->arguments) {
    const NvccOption *option = argument->option;
    Strings values = option && argument->value ? split_nvcc_list(argument->value) : (Strings){0};
    if (option && IS_ONE_OF(option->name, "--include-path", "--system-include"))
      EACH(folder, values) PUSH(scan.folders, replace_all(folder, "\"", ""));
    if (option && same(option->name, "--pre-include")) add_all(&first, values);
    if (may_shape_code(argument))
      EACH(word, argument->words) digest_text(&scan.digest, portable(maps, word));
  }
  // A compiler finds headers through these too.
  EACH(name, STRINGS("CPATH", "CPLUS_INCLUDE_PATH"))
    EACH(folder, split(environment_or(name, ""), ':')) {
      PUSH(scan.folders, folder);
      if (outlasts_edits) digest_text(&scan.digest, portable(maps, folder));
    }
  EACH(header, first) add_file(&scan, header, ".");
  add_file(&scan, source, ".");
  // nvcc hashes the source's full path into the id too, so the folder is enough to keep ids apart. With a
  // prefix map several sources can have one path, and their contents must count.
  if (outlasts_edits && !maps.count)
    digest_text(&scan.digest, real_path(".") ? real_path(".") : "");
  else
    for (size_t i = 0; i < scan.files.count; i++) scan_file(&scan, scan.files.items[i]);
  return format("-frandom-seed=%u", (unsigned)(scan.digest.low >> 33));
}
