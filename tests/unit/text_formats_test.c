// Linker scripts, PTX and nvcc's --dryrun.
#include "check.h"
#include "format/linker_script.h"
#include "format/ptx.h"
#include "link/nvidia/recipe.h"

static void linker_scripts(void) {
  LinkerScript script = read_linker_script("/* INPUT(no) */ OUTPUT_FORMAT(elf64) SEARCH_DIR(\"=/d\")\n"
                                           "INPUT(a.o,-l:b.a) GROUP(\"c d\" AS_NEEDED(-le)) EXTERN(f)");
  Strings inputs = {0};
  EACH_REF(input, script.inputs)
    PUSH(inputs, format("%s %u %d", input->name, input->group, input->as_needed));
  CHECK_WORDS(inputs, "[a.o 0 0][-l:b.a 0 0][c d 1 0][-le 1 1]");
  CHECK_WORDS(script.folders, "[=/d]");
  CHECK_WORDS(script.undefined, "[f]");

  Strings names = split("x", ' ');
  CHECK_TEXT(with_global_symbols("# {\nV { global: a; };", names), "# {\nV { global:\n  \"x\";\n a; };");
  CHECK_TEXT(with_global_symbols("{ local: *; };", names), "{ global:\n  \"x\";\n local: *; };");
  CHECK_TEXT(with_global_symbols("{ a; };", names), "{\n  \"x\";\n a; };");
}

static void ptx_symbols(void) {
  DeviceSymbols symbols = read_ptx_symbols(".extern .func  (.param .b32 r) needed\n(\n);\n"
                                           ".visible .entry kernel(\n)\n{\n}\n"
                                           ".visible .const .align 4 .b8 table[16];\n"
                                           ".global .attribute(.managed) .align 4 .u32 own;\n");
  Strings found = {0};
  EACH_REF(symbol, symbols)
    PUSH(found, format("%s %d%d%d", symbol->name, symbol->kind, symbol->defined, symbol->external));
  CHECK_WORDS(found, "[needed 101][kernel 011][table 311][own 210]");
}

#define NVLINK "#$ nvlink --arch=sm_90 --register-link-binaries=\"r\" \"cudasep_inputs.o\" -o \"x.cubin\"\n"
#define FATBINARY "#$ fatbinary -64 \"--image3=kind=elf,sm=90,file=x.cubin\" --embedded-fatbin=\"f.c\"\n"
#define STUB "#$ gcc -DFATBINFILE=f -DREGISTERLINKBINARYFILE=r \"/t/link.stub\" -o \"cudasep_output.o\"\n"

static void recipes(void) {
  Recipe recipe =
      read_recipe("nvcc warning : old\n#$ LIBRARIES= \"-L/a b\"\n" NVLINK FATBINARY "#$ rm f\n" STUB);
  CHECK(recipe.understood);
  CHECK_TEXT(recipe.nvlinks.items[0].arch, "sm_90");
  CHECK_WORDS(recipe.folders, "[/a b]");
  CHECK_TEXT(recipe.warnings, "nvcc warning : old\n");
  CHECK(!read_recipe(NVLINK FATBINARY).understood);
  CHECK(!read_recipe(NVLINK NVLINK FATBINARY STUB).understood);
  CHECK(!read_recipe(NVLINK "#$ sign x.cubin\n" FATBINARY STUB).understood);
  CHECK(!read_recipe(NVLINK FATBINARY STUB "#$ strip cudasep_output.o\n").understood);
}

int main(void) {
  linker_scripts();
  ptx_symbols();
  recipes();
  return failures > 0;
}
