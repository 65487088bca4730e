#include "link/host/nvcc_script.h"

#include "base/scratch.h"
#include "base/spawn.h"
#include "link/nvidia/dry_run.h"

static void read_nvlink_flags(NvccScriptLink *link, Strings words) {
  EACH(word, words) {
    const char *number = after(word, "--arch=") ? strchr(word, '_') : NULL;
    if (number)
      PUSH(link->device_flags, format("-gencode=arch=compute%s,code=%s", number, after(word, "--arch=")));
    if (IS_ONE_OF(word, "-dlto", "-g")) PUSH(link->device_flags, same(word, "-g") ? "-G" : word);
  }
}

NvccScriptLink read_nvcc_script_link(Strings command) {
  Command question = {.argv = command};
  const char *flags = environment("NVCC_APPEND_FLAGS");
  ADD(&question.environment, format("NVCC_APPEND_FLAGS=%s --dryrun", flags ? flags : ""),
      format("TMPDIR=%s", scratch_folder()));
  DryRun run = read_dry_run(capture_command(&question));
  const char *folder = word_with_prefix(run.environment, "_HERE_="), *stub_object = "";
  NvccScriptLink link = {.nvcc = folder ? path_in(folder, "nvcc") : NULL};
  Strings last = {0};
  EACH_REF(step, run.steps) {
    if (same(step->tool, "fatbinary")) continue;
    if (last.count) return (NvccScriptLink){0}; // it was no link
    if (same(step->tool, "nvlink"))
      read_nvlink_flags(&link, step->argv);
    else if (strstr(join(step->argv, " "), "/link.stub"))
      stub_object = LAST(step->argv);
    else
      last = step->argv;
  }
  if (question.status || !last.count) return (NvccScriptLink){0};
  PUSH(link.driver, last.items[0]);
  for (size_t i = 1; i < last.count; i++)
    if (!same(last.items[i], stub_object)) PUSH(link.words, last.items[i]);
  return link;
}
