#include "cmd/options.h"

#define SEE_HELP "; see cudasep --help"

static const struct {
  const char *name;
  size_t least, most; // operands
  const char *usage;
} verbs[] = {
    [CHECK] = {"check", 1, SIZE_MAX,
               "check [--json|--warn] [--gpu sm_NN|native] [--local] [--library-path DIR] FILE [PLUGIN...]"},
    [INSPECT] = {"inspect", 1, 1, "inspect [--json] [--kernels|--find NAME] FILE"},
    [GRAPH] = {"graph", 1, SIZE_MAX,
               "graph [--kernels] [--gpu sm_NN|native] [--local] [--library-path DIR] FILE [PLUGIN...]"},
    [DIFF] = {"diff", 2, 2, "diff [--json] [--fail-on-growth] OLD NEW"},
    [REPAIR] = {"repair", 1, 1,
                "repair [--data] [--own PATTERN] [--share PATTERN] [--library-path DIR] FILE -o OUT"},
    [NEW_PROJECT] = {"new", 0, 2, "new [TEMPLATE DIR]"},
    [CACHE] = {"cache", 0, 1, "cache [--json] [--clear]"},
    [MAKEFILE] = {"--makefile", 0, 0, "--makefile"},
    [MAKE_RULES] = {"--make-rules", 1, 1, "--make-rules VARIABLES"},
    [VERSION] = {"--version", 0, 0, "--version"},
    [HELP] = {"--help", 0, SIZE_MAX, "--help"},
};

void print_usage(void) {
  puts("Finds and cures the faults of CUDA separate compilation in built files. It never runs them.\n");
  for (size_t i = 0; i < LENGTH(verbs); i++)
    if (i != MAKE_RULES) printf("%s cudasep %s\n", i ? "      " : "usage:", verbs[i].usage);
  puts("\n"
       "  check       report what will go wrong when FILE, its libraries and the PLUGINs are loaded\n"
       "  inspect     list the device code in an object, archive, library, program, cubin, fatbin or PTX\n"
       "  graph       print the libraries, modules, bindings and faults as Graphviz DOT\n"
       "  diff        show how the kernels' registers, stack and memory changed between two builds\n"
       "  repair      write a copy of a library whose device code is private to it\n"
       "  new         start a project from a template, or list the templates\n"
       "  cache       show the cache of incremental builds\n"
       "  --makefile  print the path of cudasep.mk\n"
       "\n"
       "  --json              print JSON\n"
       "  --warn              print only faults, one line each on standard error, and exit with 0\n"
       "  --gpu sm_NN|native  also check that the code runs on that GPU, or on this machine's\n"
       "  --local             plugins are opened with RTLD_LOCAL, as Python does, and not RTLD_GLOBAL\n"
       "  --library-path DIR  look for libraries there, ahead of LD_LIBRARY_PATH\n"
       "  --find NAME         say whether cuModuleGetGlobal or cuModuleGetFunction finds NAME, and why not\n"
       "  --kernels           show each kernel's registers, stack and memory, and the calls that set them\n"
       "  --fail-on-growth    exit with 1 if a kernel's registers or stack grew\n"
       "  --clear             empty the cache\n"
       "  --data              also bind shadow variables, vtables and upload guards inside the library\n"
       "  --own PATTERN       also bind these symbols\n"
       "  --share PATTERN     leave these symbols as they are\n"
       "\n"
       "Exit status: 0 clean, 1 faults, growth, or NAME not found, 2 could not do the job.\n"
       "\n"
       "Examples:\n"
       "  cudasep check ./main                        why \"invalid device function\"?\n"
       "  cudasep check --gpu sm_61 ./host plugin.so  does the plugin run on that card?\n"
       "  cudasep inspect --find scale kernels.cubin  why error 500?\n"
       "  cudasep graph ./main | dot -Tsvg > main.svg\n"
       "  cudasep repair libb.so -o fixed/libb.so\n"
       "\n"
       "To build, see cudasep-cc --cudasep-help and cudasep-link --cudasep-help.");
}

static Verb verb_named(const char *name) {
  if (!name) fail("name a command: check, inspect, graph, diff, repair, new or cache" SEE_HELP);
  if (IS_ONE_OF(name, "-h", "help")) return HELP;
  for (size_t i = 0; i < LENGTH(verbs); i++)
    if (same(name, verbs[i].name)) return (Verb)i;
  fail("'%s' is no command: use check, inspect, graph, diff, repair, new or cache" SEE_HELP, name);
}

// Reads the option at `argument`, and returns the last argument that belongs to it.
static char **parse_option(Options *options, char **argument) {
  const unsigned loading = 1U << CHECK | 1U << GRAPH;
  const struct {
    const char *name;
    unsigned verbs;
    bool *flag;
    Strings *values;
  } known[] = {
      {"--clear", 1U << CACHE, &options->clear, NULL},
      {"--data", 1U << REPAIR, &options->data, NULL},
      {"--fail-on-growth", 1U << DIFF, &options->fail_on_growth, NULL},
      {"--find", 1U << INSPECT, NULL, &options->find},
      {"--gpu", loading, NULL, &options->gpus},
      {"--json", 1U << CACHE | 1U << CHECK | 1U << INSPECT | 1U << DIFF, &options->json, NULL},
      {"--kernels", 1U << INSPECT | 1U << GRAPH, &options->kernels, NULL},
      {"--library-path", loading | 1U << REPAIR, NULL, &options->library_path},
      {"--local", loading, &options->local, NULL},
      {"--own", 1U << REPAIR, NULL, &options->own},
      {"--share", 1U << REPAIR, NULL, &options->share},
      {"--warn", 1U << CHECK, &options->warn, NULL},
      {"-o", 1U << REPAIR, NULL, &options->output},
  };
  const char *name = copy_text(*argument, strcspn(*argument, "=")), *joined = strchr(*argument, '=');
  for (size_t i = 0; i < LENGTH(known); i++) {
    if (!same(name, known[i].name) || !(known[i].verbs & 1U << options->verb)) continue;
    if (known[i].flag) {
      if (joined) fail("%s takes no value" SEE_HELP, name);
      *known[i].flag = true;
      return argument;
    }
    const char *value = joined ? joined + 1 : *++argument;
    if (!value || !*value) fail("%s needs a value" SEE_HELP, name);
    PUSH(*known[i].values, value);
    return argument;
  }
  fail("%s has no option '%s'; usage: cudasep %s", verbs[options->verb].name, name,
       verbs[options->verb].usage);
}

static bool is_complete(const Options *options) {
  size_t count = options->operands.count;
  if (count < verbs[options->verb].least || count > verbs[options->verb].most) return false;
  if (options->verb == NEW_PROJECT) return count != 1;
  if (options->verb == CACHE) return !count || IS_ONE_OF(options->operands.items[0], "show", "clear");
  if (options->verb == REPAIR) return options->output.count == 1;
  if (options->kernels) return count == 1 && !options->find.count;
  return options->find.count <= 1 && !(options->json && options->warn);
}

Options parse_options(char **arguments) {
  Options options = {.verb = verb_named(*arguments)};
  bool only_operands = options.verb == HELP;
  while (*++arguments) {
    if (!**arguments) fail("an argument is empty; name a file");
    if (only_operands || **arguments != '-')
      PUSH(options.operands, *arguments);
    else if (same(*arguments, "--"))
      only_operands = true;
    else if (IS_ONE_OF(*arguments, "-h", "--help"))
      return (Options){.verb = HELP};
    else
      arguments = parse_option(&options, arguments);
  }
  if (!is_complete(&options)) fail("usage: cudasep %s", verbs[options.verb].usage);
  return options;
}
