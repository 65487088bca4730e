// cudasep: looks at built files, and never runs them.
#include "base/file.h"
#include "base/interrupt.h"
#include "cmd/verbs.h"
#include "make/makefile.h"

// Returns whether all is well.
static bool run(const Options *options) {
  switch (options->verb) {
  case CHECK:
    return run_check(options);
  case INSPECT:
    return options->kernels ? run_kernels(options) : run_inspect(options);
  case GRAPH:
    return options->kernels ? run_kernels(options) : run_graph(options);
  case DIFF:
    return run_diff(options);
  case REPAIR:
    return run_repair(options);
  case NEW_PROJECT:
    if (options->operands.count)
      copy_template(options->operands.items[0], options->operands.items[1]);
    else
      list_templates();
    break;
  case CACHE:
    run_cache(options);
    break;
  case MAKEFILE:
    puts(makefile_path());
    break;
  case MAKE_RULES:
    print_makefile(read_text(options->operands.items[0]));
    break;
  case VERSION:
    puts("cudasep " CUDASEP_VERSION);
    break;
  case HELP:
    print_usage();
    break;
  }
  return true;
}

int main(int count, char **arguments) {
  failure_status = 2;
  inputs_stay_unchanged = true;
  Options options = parse_options(arguments + (count > 0));
  bool well = run(&options);
  bool written = fflush(stdout) == 0 && !ferror(stdout);
  exit_if_interrupted();
  if (!written) fail_to_write("the standard output");
  return well ? 0 : 1;
}
