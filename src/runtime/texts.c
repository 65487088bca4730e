#include "runtime/texts.h"

#include "base/file.h"
#include "base/path.h"
#include "base/scratch.h"
#include "base/text.h"
#include <sys/stat.h>

#define CARRIED_FILES(each)                                                                                  \
  each(cuda_runtime, h) each(follower, c) each(follower, h) each(joined_leader, h) each(joined_member, h)    \
      each(joined_notes, h) each(joined_record, h) each(joined_set, h) each(loaded_files, h)                 \
          each(registration, h)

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
