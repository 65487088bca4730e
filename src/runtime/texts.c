#include "runtime/texts.h"

#include "base/file.h"
#include "base/path.h"
#include "base/scratch.h"
#include "base/text.h"
#include <sys/stat.h>

#define EMBED(name)                                                                                          \
  extern const char name##_text[];                                                                           \
  __asm__(".pushsection .rodata\n" #name "_text: .incbin \"runtime/" #name ".h\"\n.byte 0\n.popsection")

EMBED(cuda_runtime);
EMBED(joined_leader);
EMBED(joined_member);
EMBED(joined_notes);
EMBED(joined_record);
EMBED(joined_set);
EMBED(registration);
#define ENTRY(name)                                                                                          \
  { #name ".h", name##_text }

const char *runtime_include_option(void) {
  const char *const texts[][2] = {ENTRY(cuda_runtime), ENTRY(joined_leader), ENTRY(joined_member),
                                  ENTRY(joined_notes), ENTRY(joined_record), ENTRY(joined_set),
                                  ENTRY(registration)};
  const char *folder = scratch_alias("runtime");
  if (mkdir(folder, 0700) != 0) fail_to_write(folder);
  for (size_t i = 0; i < LENGTH(texts); i++)
    write_file(path_in(folder, texts[i][0]), bytes_of_text(texts[i][1]));
  return format("-I%s", folder_of(folder));
}
