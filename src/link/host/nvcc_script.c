#include "link/host/nvcc_script.h"

#include "base/path.h"
#include "base/scratch.h"
#include "base/spawn.h"
#include "base/text.h"
#include "link/cmdline/words.h"
#include <string.h>

static void read_nvlink_flags(NvccScriptLink *link, Strings words) {
  EACH(word, words) {
    const char *number = after(*word, "--arch=") ? strchr(*word, '_') : NULL;
    if (number)
      PUSH(link->device_flags, format("-gencode=arch=compute%s,code=%s", number, after(*word, "--arch=")));
    if (IS_ONE_OF(*word, "-dlto", "-g")) PUSH(link->device_flags, same(*word, "-g") ? "-G" : *word);
  }
}

NvccScriptLink read_nvcc_script_link(Strings command) {
  Command question = {.argv = command};
  const char *flags = environment("NVCC_APPEND_FLAGS");
  ADD(&question.environment, format("NVCC_APPEND_FLAGS=%s --dryrun", flags ? flags : ""),
      format("TMPDIR=%s", scratch_folder()));
  Strings lines = split(capture_command(&question), '\n'), last = {0};
  NvccScriptLink link = {0};
  const char *stub_object = "";
  EACH(line, lines) {
    const char *step = after(*line, "#$ ");
    if (step && after(step, "_HERE_=")) link.nvcc = path_in(after(step, "_HERE_="), "nvcc");
    Strings words =
        step && step[strcspn(step, " \"=")] != '=' ? split_words(step, WORDS_SHELL, NULL) : (Strings){0};
    if (!words.count || IS_ONE_OF(base_name(words.items[0]), "fatbinary", "rm")) continue;
    if (last.count) return (NvccScriptLink){0}; // it was no link
    if (same(base_name(words.items[0]), "nvlink"))
      read_nvlink_flags(&link, words);
    else if (strstr(step, "/link.stub"))
      stub_object = LAST(words);
    else
      last = words;
  }
  if (question.status || !last.count) return (NvccScriptLink){0};
  PUSH(link.driver, last.items[0]);
  for (size_t i = 1; i < last.count; i++)
    if (!same(last.items[i], stub_object)) PUSH(link.words, last.items[i]);
  return link;
}
