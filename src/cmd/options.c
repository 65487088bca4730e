#include "cmd/options.h"

#define SEE_HELP "; see cudasep --help"

// Parsing and --help come from these two tables.
static const struct {
  const char *name;
  size_t least, most; // operands
  const char *usage, *help;
} verbs[] = {
    [CHECK] = {"check", 1, SIZE_MAX,
               "check [--json|--warn] [--gpu sm_NN|native] [--local] [--library-path DIR] FILE [PLUGIN...]",
               "report what will go wrong when FILE, its libraries and the PLUGINs are loaded"},
    [INSPECT] = {"inspect", 1, SIZE_MAX,
                 "inspect [--json] [--find NAME|--kernels [--local] [--library-path DIR]] FILE [PLUGIN...]",
                 "list the device code in an object, archive, library, program, cubin, fatbin or PTX"},
    [GRAPH] = {"graph", 1, SIZE_MAX,
               "graph [--kernels] [--gpu sm_NN|native] [--local] [--library-path DIR] FILE [PLUGIN...]",
               "print the libraries, modules, bindings and faults as Graphviz DOT"},
    [DIFF] = {"diff", 2, 2, "diff [--json] [--fail-on-growth] [--library-path DIR] OLD NEW",
              "show how the kernels' registers, stack and memory changed between two builds"},
    [REPAIR] = {"repair", 1, 1,
                "repair [--data] [--own PATTERN] [--share PATTERN] [--library-path DIR] FILE -o OUT",
                "write a copy of a library whose device code is private to it"},
    [NEW_PROJECT] = {"new", 0, 2, "new [TEMPLATE DIR]",
                     "start a project from a template, or list the templates"},
    [CACHE] = {"cache", 0, 1, "cache [--json] [--clear]", "show the cache of incremental builds"},
    [MAKEFILE] = {"--makefile", 0, 0, "--makefile", "print the path of cudasep.mk"},
    [MAKE_RULES] = {"--make-rules", 1, 1, "--make-rules VARIABLES", NULL},
    [VERSION] = {"--version", 0, 0, "--version", NULL},
    [HELP] = {"--help", 0, SIZE_MAX, "--help", NULL},
};

#define FIELD(name) offsetof(Options, name)
enum { LOADING = 1 << CHECK | 1 << GRAPH };
static const struct {
  const char *name, *value; // `value` names its argument, if it takes one
  size_t field;             // in Options: Strings if it takes an argument, and otherwise bool
  unsigned verbs;           // a bit for each Verb that has it
  const char *help;
} known[] = {
    {"--json", NULL, FIELD(json), 1 << CACHE | 1 << CHECK | 1 << INSPECT | 1 << DIFF, "print JSON"},
    {"--warn", NULL, FIELD(warn), 1 << CHECK,
     "print only faults, one line each on standard error, and exit with 0"},
    {"--gpu", "sm_NN|native", FIELD(gpus), LOADING,
     "also check that the code runs on that GPU, or on this machine's"},
    {"--local", NULL, FIELD(local), LOADING | 1 << INSPECT,
     "plugins are opened with RTLD_LOCAL, as Python does, and not RTLD_GLOBAL"},
    {"--library-path", "DIR", FIELD(library_path), LOADING | 1 << INSPECT | 1 << DIFF | 1 << REPAIR,
     "look for libraries there, ahead of LD_LIBRARY_PATH"},
    {"--find", "NAME", FIELD(find), 1 << INSPECT,
     "say whether cuModuleGetGlobal or cuModuleGetFunction finds NAME, and why not"},
    {"--kernels", NULL, FIELD(kernels), 1 << INSPECT | 1 << GRAPH,
     "show each kernel's registers, stack and memory, and its calls into other sources"},
    {"--fail-on-growth", NULL, FIELD(fail_on_growth), 1 << DIFF,
     "exit with 1 if a kernel's registers or stack grew"},
    {"--clear", NULL, FIELD(clear), 1 << CACHE, "empty the cache"},
    {"--data", NULL, FIELD(data), 1 << REPAIR,
     "also bind shadow variables, vtables and upload guards inside the library"},
    {"--own", "PATTERN", FIELD(own), 1 << REPAIR, "also bind these symbols"},
    {"--share", "PATTERN", FIELD(share), 1 << REPAIR, "leave these symbols as they are"},
    {"-o", "OUT", FIELD(output), 1 << REPAIR, NULL},
};

void print_usage(void) {
  puts("Finds and cures the faults of CUDA separate compilation in built files. It never runs them.\n");
  for (size_t i = 0; i < LENGTH(verbs); i++)
    if (i != MAKE_RULES) printf("%s cudasep %s\n", i ? "      " : "usage:", verbs[i].usage);
  puts("");
  for (size_t i = 0; i < LENGTH(verbs); i++)
    if (verbs[i].help) printf("  %-12s%s\n", verbs[i].name, verbs[i].help);
  puts("");
  for (size_t i = 0; i < LENGTH(known); i++)
    if (known[i].help)
      printf("  %-20s%s\n", join(STRINGS(known[i].name, known[i].value), " "), known[i].help);
  puts("\n"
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
  const char *name = text_before(*argument, "="), *joined = strchr(*argument, '=');
  for (size_t i = 0; i < LENGTH(known); i++) {
    if (!same(name, known[i].name) || !(known[i].verbs & 1U << options->verb)) continue;
    void *field = (char *)options + known[i].field;
    if (!known[i].value) {
      if (joined) fail("%s takes no value" SEE_HELP, name);
      *(bool *)field = true;
      return argument;
    }
    const char *value = joined ? joined + 1 : *++argument;
    if (!value || !*value) fail("%s needs a value" SEE_HELP, name);
    PUSH(*(Strings *)field, value);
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
  if (options->kernels) return !options->find.count;
  if (options->verb == INSPECT && (count > 1 || options->local || options->library_path.count)) return false;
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
