#include "link/compile/prefix_map.h"

#include "base/file.h"
#include "format/ptx.h"

PrefixMaps prefix_maps_of(const NvccLine *line) {
  PrefixMaps maps = {0};
  EACH_REF(argument, line->arguments) {
    bool is_forwarded = argument->option && same(argument->option->name, "--compiler-options");
    Strings words = is_forwarded ? forwarded_words(argument->value) : argument->words;
    EACH(word, words) {
      const char *map = after(word, "-ffile-prefix-map="), *equals = map ? strrchr(map, '=') : NULL;
      if (equals && equals != map)
        PUSH(maps, (PrefixMap){copy_text(map, (size_t)(equals - map)), equals + 1});
    }
  }
  return maps;
}

// As for gcc, the last map that fits counts.
static const char *mapped_path(PrefixMaps maps, const char *path) {
  for (size_t i = maps.count; i--;)
    if (starts_with(path, maps.items[i].from))
      return format("%s%s", maps.items[i].to, after(path, maps.items[i].from));
  return path;
}

Strings mapped_command(PrefixMaps maps, Strings argv) {
  Strings mapped = {0};
  const char *previous = "";
  EACH(word, argv) {
    const char *ident = after(word, "--ident=");
    if (ident)
      PUSH(mapped, format("--ident=%s", mapped_path(maps, ident)));
    else if (IS_ONE_OF(previous, "--orig_src_path_name", "--orig_src_file_name"))
      PUSH(mapped, mapped_path(maps, word));
    else
      PUSH(mapped, word);
    previous = word;
  }
  return mapped;
}

#define WORKING_FOLDER "/proc/self/cwd"

// cicc takes the working folder's name from PWD, and can put it where it cannot be edited afterwards, as in
// LTO code. So it gets a name for the same folder that is equal in every checkout.
const char *mapped_working_folder(PrefixMaps maps) {
  const char *here = real_path(".");
  return here && mapped_path(maps, here) != here ? "PWD=" WORKING_FOLDER : NULL;
}

// A line reads: .file 1 "/folder/a.cu". Where no time and size follow, ptxas takes them from the file.
void map_line_table(PrefixMaps maps, const char *ptx_file) {
  const char *rest = file_text(ptx_file);
  Buffer mapped = {0};
  for (const char *line; (line = strstr(rest, PTX_FILE_LINE));) {
    const char *name = line + 1 + strcspn(line + 1, "\"\n");
    if (*name++ != '"') return;
    const char *path = text_before(name, "\"\n");
    if (after(path, WORKING_FOLDER "/")) path = path_in(real_path("."), after(path, WORKING_FOLDER "/"));
    put_bytes(&mapped, bytes_of(rest, (size_t)(name - rest)));
    put_bytes(&mapped,
              bytes_of_text(format("%s\", 1, %ju", mapped_path(maps, path), (uintmax_t)file_size(path))));
    rest = strchrnul(name, '\n');
  }
  if (!mapped.size) return;
  put_bytes(&mapped, bytes_of_text(rest));
  write_file(ptx_file, contents_of(mapped));
}
