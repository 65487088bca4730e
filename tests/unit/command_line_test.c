// Reading nvcc's and the host linker's command lines.
#include "check.h"
#include "link/cmdline/host_line.h"
#include "link/cmdline/nvcc_line.h"
#include "link/cmdline/nvcc_to_host.h"
#include "link/cmdline/words.h"

static Strings words(const char *text) { return split(text, ' '); }

static void option_table_is_sorted_and_unambiguous(void) {
  for (size_t i = 0; i < nvcc_option_count; i++) {
    const NvccOption *option = &nvcc_options[i];
    const char *value;
    CHECK(!i || strcmp(option[-1].name, option->name) < 0);
    CHECK(find_nvcc_option(option->name, &value) == option && !value);
    CHECK(find_nvcc_option(option->short_name, &value) == option && !value);
    CHECK(!(option->properties & JOINS_VALUE) || option->properties & TAKES_VALUE);
  }
}

static void splitting(void) {
  CHECK_WORDS(split_words("a 'b c'\r\n\"d\\\"e\" f\\ g ''", WORDS_GCC, "t"), "[a][b c][d\"e][f g][]");
  CHECK_WORDS(split_words("it's -L\"a b\" c\\\\d", WORDS_NVCC, "t"), "[it's][-La b][c\\d]");
  CHECK_WORDS(split_words("a\\b \"c d\"", WORDS_ENVIRONMENT, "t"), "[a\\b][c d]");
  CHECK_WORDS(split_words("-DX=\"\\\"a\\b\\\"\" 'c\\'", WORDS_SHELL, "t"), "[-DX=\"a\\b\"][c\\]");
  CHECK(!split_words("\"open", WORDS_SHELL, NULL).count);
  CHECK_WORDS(forwarded_words("-Wl\\,-z\\,now,\"a,b\",-x y,'-fPIC'"), "[-Wl,-z,now][a,b][-x][y][-fPIC]");
  CHECK_WORDS(forwarded_words("-rpath=\\\\\\$ORIGIN"), "[-rpath=$ORIGIN]");
}

static void nvcc_lines(void) {
  NvccLine line =
      read_nvcc_line(words("-lineinfo -lm -ldir d -o=out -rdc true -I inc x.cu y.o z.cubin -fPIC --new v"));
  CHECK_TEXT(option_value(&line, "--library"), "m");
  CHECK_TEXT(output_path(&line, "a.out"), "out");
  CHECK(compiles_relocatable(&line));
  CHECK_WORDS(files_of_kind(&line, ARGUMENT_SOURCE), "[x.cu][z.cubin]");
  CHECK_WORDS(files_of_kind(&line, ARGUMENT_FILE), "[y.o]");
  CHECK_WORDS(nvcc_flags(&line, 0),
              "[-lineinfo][-ldir][d][-rdc][true][-I][inc][-Xcompiler][-fPIC][--new][v]");

  line = read_nvcc_line(words("-x cu kernel.txt -odir d"));
  CHECK(is_cuda_source(&line, files_of_kind(&line, ARGUMENT_SOURCE).items[0]));
  CHECK_TEXT(output_path(&line, "k.o"), "d/k.o");

  // As in nvcc, files go first, unless an option has been seen that would then miss them.
  line = read_nvcc_line(words("-lx a.a -Xlinker --whole-archive b.a c.o -Xcompiler -shared"));
  CHECK_WORDS(host_words(&line),
              "[-shared][-Wl,--start-group][a.a][c.o][-lx][-Xlinker][--whole-archive][b.a][-Wl,--end-group]");
}

static const char *items_of(const char *text) {
  HostLine line = read_host_line(words("g++"), words(text));
  Strings items = {0};
  EACH_REF(item, line.items)
    PUSH(items, format("%s=%s", item->name ? item->name : "file", item->value ? item->value : ""));
  return join(items, " ");
}

static void host_lines(void) {
  CHECK_TEXT(items_of("-oout -l m -lstdc++ -L=x a.o"), "o=out l=m l=stdc++ L==x file=a.o");
  CHECK_TEXT(items_of("-Wl,-soname,liba.so,b.o -Xlinker -rpath dir"), "soname=liba.so file=b.o rpath=dir");
  CHECK_TEXT(items_of("-Wl,--library=z,-library-path,d,--undefined=f,-(,-dn"),
             "l=z L=d u=f start-group= Bstatic=");
  HostLine line = read_host_line(words("g++"), words("-Wl,-z,now -Xlinker a,b -pthread"));
  CHECK_WORDS(host_arguments(&line), "[-Wl,-z][-Wl,now][-Xlinker][a,b][-pthread]");
}

int main(void) {
  option_table_is_sorted_and_unambiguous();
  splitting();
  nvcc_lines();
  host_lines();
  return failures > 0;
}
