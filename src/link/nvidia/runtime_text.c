#include "link/nvidia/runtime_text.h"

#include "base/file.h"
#include "base/scratch.h"

#define BOTH(each, name) each(name, c) each(name, h)
#define CARRIED_FILES(each)                                                                                  \
  each(allocation, c) each(assembly, h) each(carried, h) each(cuda_runtime, h) each(forwarders, h)           \
      each(marks, h) each(meeting, h) each(stored_image, h) BOTH(each, cuda_calls) BOTH(each, driver_link)   \
          BOTH(each, follower) BOTH(each, joined_binding) BOTH(each, joined_constants)                       \
              BOTH(each, joined_leader) BOTH(each, joined_member) BOTH(each, joined_record)                  \
                  BOTH(each, joined_routing) BOTH(each, joined_set) BOTH(each, linked_cubin)                 \
                      BOTH(each, loaded_files) BOTH(each, map) BOTH(each, registration)

#define EMBED(name, suffix)                                                                                  \
  extern const char name##_##suffix[];                                                                       \
  __asm__(".pushsection .rodata\n" #name "_" #suffix ": .incbin \"runtime/" #name "." #suffix                \
          "\"\n.byte 0\n.popsection");
#define ENTRY(name, suffix) {#name "." #suffix, name##_##suffix},

CARRIED_FILES(EMBED)

static const char *carried_text(const char *name) {
  static const char *const texts[][2] = {CARRIED_FILES(ENTRY)};
  size_t row = 0;
  while (!same(texts[row][0], name)) row++;
  return replace_all(texts[row][1], "#pragma once", "");
}

// Each file is included once.
static void add_with_includes(Strings *pieces, const char *text, Table *included) {
  static const char directive[] = "#include \"runtime/";
  for (const char *found; (found = strstr(text, directive)); text = strchr(found, '\n')) {
    PUSH(*pieces, copy_text(text, (size_t)(found - text)));
    const char *rest = after(found, directive), *name = text_before(rest, "\"");
    if (table_add(included, name, NULL)) add_with_includes(pieces, carried_text(name), included);
  }
  PUSH(*pieces, text);
}

const char *write_runtime_source(const char *name, const char *source) {
  Strings pieces = {0};
  add_with_includes(&pieces, source, &(Table){0});
  const char *path = scratch_alias(name);
  write_file(path, bytes_of_text(join(pieces, "")));
  return path;
}

const char *runtime_includes(const char *names) {
  Strings files = split(names, ' '), lines = {0};
  PUSH(lines, "#define CUDASEP_STUB\n");
  EACH(file, files) PUSH(lines, format("#include \"runtime/%s.c\"\n", file));
  return join(lines, "");
}
