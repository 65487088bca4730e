// cudasep-cc: takes nvcc's place.
#include "cmd/nvcc_driver.h"
#include "link/cmdline/words.h"
#include "link/compile/compile.h"

static const char usage[] =
    "Usage: cudasep-cc [OPTION]... NVCC-ARGUMENT...\n"
    "Takes nvcc's place, so that several shared libraries with relocatable device code work in one process.\n"
    "Every nvcc command line keeps its meaning; --help and --version are nvcc's.\n"
    "\nExamples:\n"
    "  cudasep-cc -arch=sm_90 -dc -fPIC a.cu common.cu\n"
    "  cudasep-cc -shared a.o common.o -o liba.so\n"
    "  cudasep-cc -dlink a.o common.o -o a.dlink.o\n"
    "  cudasep-cc -lib --cudasep-seal --cudasep-symbol-prefix=a a.o common.o -o liba.a\n";

int main(int argc, char **argv) {
  program_name = "cudasep-cc";
  Strings words = {0};
  for (int i = 1; i < argc; i++) PUSH(words, argv[i]);
  if (words.count && environment(BEHIND_CCACHE)) compile_behind_ccache(words);
  words = expand_response_files(words);
  Settings settings = take_settings(&words, usage);
  act_as_nvcc(settings, words);
}
