// The input is an object, a cubin or a linked file. A linked one is judged beside a twin, and repaired.
#include "audit/checks/judge.h"
#include "audit/checks/repair_plan.h"
#include "built_file.h"
#include "device/object.h"
#include "format/file_kind.h"
#include "format/loader_cache.h"
#include "target.h"

static void judge_with_twin(const Binary *binary) {
  static const char *const names[] = {"first", "second"};
  Process process = {0};
  KnownRuntimes *known_runtimes = NEW(KnownRuntimes);
  for (size_t i = 0; i < LENGTH(names); i++) {
    PUSH(process.files, NEW(Loaded));
    *LAST(process.files) = (Loaded){.binary = binary,
                                    .name = names[i],
                                    .order = i,
                                    .scope = &process.files,
                                    .runtime = runtime_of(binary),
                                    .known_runtimes = known_runtimes};
  }
  Criteria criteria = {0};
  PUSH(criteria.gpus, 75);
  judge_process(&(Findings){0}, &process, &criteria);
  plan_repair(process.files.items[0], (Strings){0}, (Strings){0});
}

static void try_input(Bytes input) {
  cached_libraries(input, "libc.so.6");
  if (file_kind(input) != KIND_ELF && file_kind(input) != KIND_CUBIN) return;
  const ElfFile *file = read_elf("input", input);
  if (file_kind(input) == KIND_ELF && is_linked(file))
    judge_with_twin(read_built_file("input", input).binary);
  inspect_bytes(input);
  read_object("input", input);
}
