#include "link/nvidia/stand_in.h"

#include "base/file.h"
#include "base/scratch.h"
#include "base/spawn.h"
#include "base/text.h"
#include "device/names.h"

// Calls in as any module does, with nothing to register. The device code takes the place of `code`.
static const char source[] =
    "#include <fatbinary_section.h>\n"
    "static const char id[] __attribute__((section(\"" MODULE_ID_SECTION "\"))) = \"@\";\n"
    "static const unsigned long long code[1] __attribute__((section(\"" RELOCATABLE_CODE_SECTION
    "\"))) = {1};\n"
    "__fatBinC_Wrapper_t " WRAPPER "@ __attribute__((section(\"" WRAPPER_SECTION "\"))) =\n"
    "    {FATBINC_MAGIC, FATBINC_VERSION, code, 0};\n"
    "void " REGISTRAR "@(void (*)(void *), void *, const char *, void (*)(void *));\n"
    "static void nothing(void *unused) { (void)unused; }\n"
    "__attribute__((constructor(101))) static void call_in(void) {\n"
    "  " REGISTRAR "@(nothing, &" WRAPPER "@, id, nothing);\n"
    "}\n";

InputObject *make_stand_in(Toolkit *toolkit, Inputs *inputs, const Module *module) {
  const char *text = scratch_alias("stand-in.c"), *empty = scratch_path("empty.o"),
             *path = scratch_path("stand-in.o");
  write_file(text, bytes_of_text(replace_all(source, "@", module->id)));
  Command compile = {.argv = nvcc_command(toolkit)};
  ADD(&compile.argv, "-Wno-deprecated-gpu-targets", "-Xcompiler", "-fPIC", "-c", text, "-o", empty);
  run_or_exit(compile);
  const ElfFile *file = read_elf(empty, map_file(empty));
  ElfDraft *draft = draft_copy(file);
  draft_set_contents(draft, section_index(file, section_named(file, RELOCATABLE_CODE_SECTION)),
                     module->fatbin);
  write_draft(draft, path, path);
  InputObject *input = open_input(inputs, path)->objects[0];
  input->object->name = module->object->name;
  return input;
}
