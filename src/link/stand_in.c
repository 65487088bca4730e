#include "link/stand_in.h"

#include "base/file.h"
#include "base/scratch.h"
#include "base/spawn.h"
#include "base/text.h"
#include "format/demangle.h"
#include "link/toolkit.h"
#include "model/names.h"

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

static void refuse_state(const Module *module) {
  DeviceSymbols symbols = {0};
  const char *variable = read_module_symbols(module, &symbols) ? NULL : "(its code cannot be read)";
  EACH(symbol, symbols)
    if (symbol->defined && symbol->kind != DEVICE_KERNEL && symbol->kind != DEVICE_FUNCTION &&
        !MATCHES_ONE_OF(symbol->name, "$*", "_ZT*", "__unnamed*", "__const_*", ".*"))
      variable = demangle(symbol->name);
  if (variable || !is_identifier(module->id))
    fail("the device link holds the module of %s, but its object is only in %s, which has its own copy of "
         "the device variable %s; add that object to this link, or make both part of one group",
         module_source(module->id), module->object->name, variable ? variable : module->id);
}

Part *make_stand_in(Inputs *inputs, const Module *module) {
  refuse_state(module);
  const char *text = scratch_alias("stand-in.c"), *empty = scratch_path("empty.o"),
             *path = scratch_path("stand-in.o");
  write_file(text, bytes_of_text(replace_all(source, "@", module->id)));
  Command compile = {.argv = nvcc_command()};
  ADD(&compile.argv, "-Wno-deprecated-gpu-targets", "-Xcompiler", "-fPIC", "-c", text, "-o", empty);
  run_or_exit(compile);
  const ElfFile *file = read_elf(empty, map_file(empty));
  ElfDraft *draft = draft_copy(file);
  draft_set_contents(draft, section_index(file, section_named(file, RELOCATABLE_CODE_SECTION)),
                     module->fatbin);
  write_draft(draft, path, path);
  Part *part = open_input(inputs, path)->parts[0];
  part->object->name = module->object->name;
  return part;
}
