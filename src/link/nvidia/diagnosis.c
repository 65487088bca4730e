#include "link/nvidia/diagnosis.h"

#include "analysis/costs.h"
#include "format/demangle.h"

// The text between the `index`th pair of single quotes, or "".
static const char *quoted(const char *line, size_t index) {
  for (const char *open = strchr(line, '\''), *close; open && (close = strchr(open + 1, '\''));
       open = strchr(close + 1, '\''))
    if (!index--) return copy_text(open + 1, (size_t)(close - open - 1));
  return "";
}

// Device symbol -> the name of the shared library that defines it.
static Table symbols_of_libraries(const Plan *plan) {
  Table holders = {0};
  EACH(library, plan->request.libraries)
    EACH(module, embedded_modules(library->object))
      EACH_REF(symbol, users_symbols(module))
        if (symbol->defined) table_add(&holders, symbol->name, library->object->name);
  return holders;
}

static void explain_undefined(Strings lines, const Plan *plan) {
  Table holders = symbols_of_libraries(plan);
  Strings names = MAP(Strings, line, lines, quoted(line, 0));
  Strings readable = demangle_all(names);
  for (size_t i = 0; i < names.count; i++) {
    const char *holder = table_get(&holders, names.items[i]), *user = quoted(lines.items[i], 1);
    if (holder)
      note("%s needs the device symbol %s, which is in %s. It cannot be imported, since some of this link's "
           "code is for -dlto alone: compile that with PTX too, or add the object or archive that defines it",
           user, readable.items[i], holder);
    else
      note("%s needs the device symbol %s, which no input defines: add its object or archive, compiled with "
           "-dc. If it is in a shared library, name that on this line. If a later link has it, use "
           "CUDASEP_ROLE=joined or --cudasep-role=deferred",
           user, readable.items[i]);
  }
  EACH(orphan, plan->orphans) note("%s; add that object", orphan);
}

static void explain_line(const char *line) {
  if (strstr(line, "max regcount"))
    note("kernel %s is limited to fewer registers than %s, which it calls, was compiled to use: compile that "
         "function with -maxrregcount no higher, loosen the kernel's __launch_bounds__, or use -dlto",
         demangle(quoted(line, 0)), demangle(quoted(line, 1)));
  else if (strstr(line, "Multiple definition"))
    note("the device symbol %s is defined in both %s and %s: keep one, or make it inline or static",
         demangle(quoted(line, 0)), quoted(line, 2), quoted(line, 1));
  else if (MATCHES_ONE_OF(line, "*newer than toolkit*", "*ABI version*", "*size does not match target*",
                          "*Uncompress failed*", "*Unsupported .version*"))
    note("%s comes from a newer CUDA toolkit than this nvcc: link with that toolkit (--cudasep-nvcc=PATH), "
         "or compile it again with this one",
         strstr(line, "Input file") ? quoted(line, 0) : "an input");
}

void explain_nvlink_errors(const char *messages, const Plan *plan) {
  Strings lines = split(messages, '\n'), undefined = {0};
  EACH(line, lines) {
    if (strstr(line, "Undefined reference"))
      PUSH(undefined, line);
    else
      explain_line(line);
  }
  if (undefined.count) explain_undefined(undefined, plan);
}

Strings explain_unknown_stacks(Units linked, const Plan *plan) {
  DeviceSymbols symbols;
  EACH(module, plan->modules)
    if (read_module_symbols(module, &symbols)) PUSH(linked, *module);
  KernelCosts costs = kernel_costs_in(linked);
  Table causes = {0};
  Strings notes = {0};
  EACH_REF(cost, costs)
    if (cost->stack_cause && table_add(&causes, stack_cause_text(cost), NULL))
      PUSH(notes, format("%s, so the stack of %s cannot be known, and 1 KiB for each thread must do; beyond "
                         "that, a launch "
                         "ends in error 700. If it needs more, " STACK_CURE,
                         stack_cause_text(cost), link_text(cost->kernel)));
  return notes;
}
