// The edits that give a private library its follower (policy/following.h): the code of runtime/follower.c,
// with a table of the library's variables.
#include "link/edit_stage.h"

#include "base/scratch.h"
#include "device/watching.h"
#include "link/nvidia/runtime_text.h"
#include "link/nvidia/stub.h"
#include "link/rewrite/copies.h"
#include "link/rewrite/edits.h"
#include "stored/manifest.h"

static const char *follower_source(VariableCopies copies) {
  Strings anchors = {0}, rows = {0};
  Digest table = {0};
  EACH(copy, copies) {
    if (copy->flags & (COPY_IS_OWN | COPY_IS_HIDDEN)) continue;
    Strings namers = MAP(Strings, namer, copy->namers, format("0x%" PRIx64 "u, ", namer));
    PUSH(anchors, format("__attribute__((weak, visibility(\"default\"))) Family *%s;\n", copy->anchor));
    PUSH(rows,
         format("{%s, \"%s\", &%s, %u, %u, %u, (const uint64_t[]){%s0}},\n", c_string(copy->name),
                copy->anchor, copy->anchor, copy->flags & COPY_FOLLOWS, copy->flags & COPY_CROSSES_SCOPES,
                copy->flags & COPY_OF_HIDDEN_MODULE, join(namers, "")));
    digest_text(&table, copy->anchor);
  }
  if (!rows.count) return NULL;
  return format("#define COPIES __cudasep_copies_%s\n%s%sCopy COPIES[] = {%s{0}};\n", digest_name(table),
                runtime_includes("allocation loaded_files follower"), join(anchors, ""), join(rows, ""));
}

// With `merged`, the result holds that object too.
static const char *compile_follower(const LinkInputs *in, const char *source, const char *merged) {
  const char *path = write_runtime_source("cudasep-follower.c", source);
  const char *object = scratch_alias("cudasep-follower.o");
  Command compile = compiler_of_link(in);
  ADD(&compile.argv, "-O1", "-fPIC", "-w", "-pipe", "-D_GNU_SOURCE", "-fasynchronous-unwind-tables",
      in->files->machine == EM_X86_64 ? "-fcf-protection" : "-mbranch-protection=standard");
  if (merged) ADD(&compile.argv, "-r", "-nostdlib", "-no-pie", merged);
  ADD(&compile.argv, "-x", "c", path, "-o", object, merged ? NULL : "-c");
  run_or_exit(compile);
  return object;
}

// A bare -dlink had to do without the host link's objects and options.
static void withdraw_follower(InputObject *input) {
  const ElfFile *file = input->object->elf;
  if (!input->object->only_a_device_link || !has_record(file, FOLLOWING_RECORD)) return;
  EACH(section, file->sections)
    if (MATCHES_ONE_OF(section->name, "*.init_array.*99", "*.init_array.*101"))
      draft_set_contents(draft_of(input), section_index(file, section), (Bytes){0});
  EACH(symbol, input->object->symbols)
    if (starts_with(symbol->name, "__cudasep_copies_") && symbol->bind == STB_GLOBAL)
      draft_weaken(draft_of(input), INDEX_IN(input->object->symbols, symbol));
}

const char *add_follower(const LinkInputs *in, const LinkedCode *code) {
  const char *source = follower_source(code->bindings.copies);
  EACH(input, code->plan.selection.objects) {
    withdraw_follower(input);
    if (source && has_unwatched_calls(input->object)) watch_calls(input->object, draft_of(input));
  }
  return source ? compile_follower(in, source, NULL) : NULL;
}

InputObject *with_follower(const LinkInputs *in, InputObject *device_link, VariableCopies copies) {
  const char *source = follower_source(copies);
  return source ? open_device_link(compile_follower(in, source, file_for(device_link, NULL))) : device_link;
}
