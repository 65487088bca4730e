#include "runtime/texts.h"

#include "base/file.h"
#include "base/path.h"
#include "base/scratch.h"
#include "base/text.h"
#include <sys/stat.h>

#define BOTH(each, name) each(name, c) each(name, h)
#define CARRIED_FILES(each)                                                                                  \
  each(allocation, c) each(carried, h) each(cuda_runtime, h) each(forwarders, h) each(marks, h)              \
      each(meeting, h) each(stored_image, h) BOTH(each, cuda_calls) BOTH(each, driver_link)                  \
          BOTH(each, follower) BOTH(each, joined_binding) BOTH(each, joined_leader)                          \
              BOTH(each, joined_member) BOTH(each, joined_record) BOTH(each, joined_routing)                 \
                  BOTH(each, joined_set) BOTH(each, linked_cubin) BOTH(each, loaded_files) BOTH(each, map)   \
                      BOTH(each, registration)

#define EMBED(name, suffix)                                                                                  \
  extern const char name##_##suffix[];                                                                       \
  __asm__(".pushsection .rodata\n" #name "_" #suffix ": .incbin \"runtime/" #name "." #suffix                \
          "\"\n.byte 0\n.popsection");
#define ENTRY(name, suffix) {#name "." #suffix, name##_##suffix},

CARRIED_FILES(EMBED)

const char *runtime_include_option(void) {
  const char *const texts[][2] = {CARRIED_FILES(ENTRY)};
  const char *folder = scratch_alias("runtime");
  if (mkdir(folder, 0700) != 0) fail_to_write(folder);
  for (size_t i = 0; i < LENGTH(texts); i++)
    write_file(path_in(folder, texts[i][0]), bytes_of_text(texts[i][1]));
  return format("-I%s", folder_of(folder));
}

const char *runtime_includes(const char *names) {
  Strings files = split(names, ' '), lines = {0};
  PUSH(lines, "#define CUDASEP_STUB\n");
  EACH(file, files) PUSH(lines, format("#include \"runtime/%s.c\"\n", *file));
  return join(lines, "");
}
