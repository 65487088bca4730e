// The input is a command line, one argument on each line, for nvcc and for a host linker.
#include "base/text.h"
#include "link/cmdline/host_line.h"
#include "link/cmdline/nvcc_to_host.h"
#include "target.h"
#include <stdlib.h>

static void try_input(Bytes input) {
  Strings words = split(text_of(input), '\n'), driver = split("g++", ' ');
  EACH(word, words)
    if (MATCHES_ONE_OF(word, "*/*")) return; // it must not open the machine's files
  HostLine host = read_host_line(driver, words);
  // Writing a line out and reading it again changes nothing.
  Strings once = host_arguments(&host);
  HostLine again = read_host_line(driver, once);
  if (again.items.count != host.items.count) abort();

  NvccLine line = read_nvcc_line(words);
  nvcc_flags(&line, 0);
  output_path(&line, "a.out");
  read_host_line(host_compiler(&line), host_words(&line));
}
