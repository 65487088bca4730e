#include "link/nvidia/runtime_text.h"

#include "base/digest.h"
#include "base/file.h"
#include "base/scratch.h"
#include <inttypes.h>

// The Makefile lists the files. Each is embedded as two strings, its name and its text.
__attribute__((visibility("hidden"))) extern const char carried_texts[], carried_texts_end[];
__asm__(".pushsection .rodata\ncarried_texts:\n.irp name, " CARRIED_TEXTS "\n"
        ".asciz \"\\name\"\n.incbin \"runtime/\\name\"\n.byte 0\n.endr\ncarried_texts_end:\n.popsection");

static Bytes all_carried_texts(void) {
  return bytes_of(carried_texts, (uintptr_t)carried_texts_end - (uintptr_t)carried_texts);
}

static const char *carried_text(const char *name) {
  Bytes rest = all_carried_texts();
  while (!same(take_text(&rest), name)) take_text(&rest);
  return replace_all(take_text(&rest), "#pragma once", "");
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

Digest digest_of_carried_code(void) { return digest_of(all_carried_texts()); }
