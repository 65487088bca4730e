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
EMBED(registration);

const char *runtime_include_option(void) {
  const char *const texts[][2] = {{"cuda_runtime.h", cuda_runtime_text},
                                  {"registration.h", registration_text}};
  const char *folder = scratch_alias("runtime");
  if (mkdir(folder, 0700) != 0) fail_to_write(folder);
  for (size_t i = 0; i < LENGTH(texts); i++)
    write_file(path_in(folder, texts[i][0]), bytes_of_text(texts[i][1]));
  return format("-I%s", folder_of(folder));
}
