#include "cmd/link_check.h"

#include "audit/checks/judge.h"
#include "audit/load/loader.h"
#include "audit/report/report.h"
#include "base/file.h"
#include "format/demangle.h"

typedef struct {
  const char *staged, *name;
  Strings folders;
  Findings findings;
} Judging;

// The output is judged in its final place, where its $ORIGIN finds its libraries.
static void judge_output(void *context) {
  Judging *judging = context;
  LoadRequest request = {.library_path = judging->folders};
  const Binary *output = read_binary(read_elf(judging->name, map_file(judging->staged)));
  if (output->dynamic.program)
    request.program = output;
  else
    PUSH(request.plugins, output);
  Process process = load_process(&request);
  judge_process(&judging->findings, &process,
                &(Criteria){.faults_only = true, .open_ended = !request.program});
  demangle_findings(&judging->findings);
}

static bool is_named_by_switch(const Settings *settings, const char *symbol) {
  const char *name = without_static_prefix(symbol), *readable = demangle(name);
  EACH(pattern, settings->share)
    if (matches_symbol(pattern, name, readable)) return true;
  return false;
}

// Libraries that cannot be linked again are taken as they are, where this link's own switches say so.
static bool is_accepted(const Settings *settings, const Finding *finding) {
  bool all_are_named = finding->symbols.entries.count;
  EACH(symbol, finding->symbols.entries) all_are_named &= is_named_by_switch(settings, symbol->key);
  return all_are_named || settings->bind != BIND_AUTO;
}

void check_link(const Settings *settings, const char *staged, const char *output, Strings folders) {
  Judging judging = {.staged = staged, .name = output, .folders = folders};
  const char *error = failure_of(judge_output, &judging);
  if (error) {
    explain("not checking the output against its libraries: %s", format("%s", error));
    return;
  }
  Findings findings = judging.findings;
  Strings errors = {0};
  EACH(entry, findings.entries)
    if (gives_wrong_results(entry->value) && !is_accepted(settings, entry->value))
      PUSH(errors, fault_in_one_line(entry->value));
  if (!errors.count) {
    warn_of_faults(&findings);
    return;
  }
  fail("%s would give wrong results:\n  %s", output, join(errors, "\n  "));
}
