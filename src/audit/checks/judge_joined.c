// Whether the joined files of a process can be linked together when they are loaded. Plugins count as opened
// before the first launch.
#include "audit/checks/judge.h"

static void judge_set(Findings *findings, JoinedFiles files, bool open_ended) {
  JoinedSuppliers suppliers = suppliers_among(files);
  EACH(file, files) {
    if (file->verdict == CLASHES)
      add_finding(
          findings, CLASHING_DEVICE_SYMBOL,
          format("%s and %s are joined, and both define a device symbol", file->name, file->other->name),
          file->name, file->other->name, file->subject);
    if (file->optimized && file->image && !file->uses_optimized)
      add_finding(findings, STALE_INLINING,
                  format("%s has kernels with other libraries' functions inlined, and those have changed or "
                         "are overridden",
                         file->name),
                  file->name, NULL, NULL);
    Strings missing = open_ended ? (Strings){0} : missing_symbols(file, &suppliers);
    EACH(name, missing)
      add_finding(findings, UNDEFINED_DEVICE_SYMBOL,
                  format("%s needs device symbols that no joined file defines", file->name), file->name, NULL,
                  name);
  }
}

static void judge_runtime(Findings *findings, const Loaded *file) {
  if (file->runtime == RUNTIME_STATIC)
    add_finding(findings, JOINED_STATIC_RUNTIME,
                format("%s is joined, and has a static CUDA runtime", file->name), file->name, NULL, NULL);
  else if (file->home && file->home->runtime == RUNTIME_SHARED && have_other_runtimes(file, file->home))
    add_finding(findings, JOINED_STATIC_RUNTIME,
                format("%s and %s are joined, and have two versions of the CUDA runtime", file->name,
                       file->home->name),
                file->name, file->home->name, NULL);
}

// A module keeps its id through most edits, so it still registers with a device link that was made before the
// edit. The hash in that link's record shows the difference.
static void judge_record(Findings *findings, const Loaded *file) {
  Table hashes = {0};
  EACH(joined, file->joined)
    for (size_t i = 0; i < joined->module_count; i++)
      table_add(&hashes, joined->modules[i].id, &joined->modules[i].bytes_hash);
  EACH_REF(call, file->received) {
    const uint64_t *hash = call->module->sealed ? NULL : table_get(&hashes, call->module->id);
    if (hash && *hash != bytes_hash(call->module->fatbin))
      add_finding(findings, STALE_DEVICE_LINK,
                  format("the device link of %s was made without these modules of %s as they are now",
                         file->name, call->caller->name),
                  call->caller->name, file->name, registrar_of(call->module->id));
  }
}

void judge_joined(Findings *findings, const Process *process, bool open_ended) {
  EACH(file, process->files) {
    if (!file->joined.count) continue;
    judge_runtime(findings, file);
    judge_record(findings, file);
  }
  Table keys = {0};
  EACH_REF(group, place_joined_files(process)) {
    EACH_IMAGE(image, group->set) {
      table_add(&keys, number_key(image->key), NULL);
      judge_joined_limits(findings, process, image);
    }
    judge_set(findings, group->files, open_ended);
  }
  EACH(file, process->files) {
    StoredKey stored = stored_key_of(file->binary->elf);
    if (stored.was_requested && !table_has(&keys, number_key(stored.key)))
      add_finding(findings, STALE_STORED_IMAGE,
                  format("the image that %s stores is of other modules than are joined now", file->name),
                  file->name, NULL, NULL);
  }
}
