#include "cmd/link_check.h"

#include "audit/checks/judge.h"
#include "audit/report/report.h"
#include "base/file.h"
#include "format/demangle.h"

typedef struct {
  const char *staged, *name;
  Strings folders;
  Findings findings;
} Judging;

Findings faults_of_file(const char *path, Bytes bytes, Strings folders, bool open_ended) {
  const Binary *binary = read_binary(read_elf(path, bytes));
  LoadRequest request = {.program = binary->dynamic.program ? binary : NULL, .library_path = folders};
  if (!request.program) PUSH(request.plugins, binary);
  Process process = load_process(&request);
  Findings findings = {0};
  judge_process(&findings, &process,
                &(Criteria){.faults_only = true, .open_ended = open_ended && !request.program});
  return findings;
}

static void judge_output(void *context) {
  Judging *judging = context;
  judging->findings = faults_of_file(judging->name, map_file(judging->staged), judging->folders, true);
}

// The user may be unable to link the libraries again. Giving this link --cudasep-bind, or --cudasep-share for
// each of a finding's symbols, accepts them as they are.
static bool is_accepted(const Settings *settings, const Finding *finding) {
  Strings symbols = keys_of(&finding->symbols);
  return settings->bind != BIND_AUTO ||
         (symbols.count &&
          ALL(symbol, symbols, matches_any_symbol(settings->share, without_static_prefix(symbol))));
}

void check_link(const Settings *settings, const char *staged, const char *output, Strings folders) {
  Judging judging = {.staged = staged, .name = output, .folders = folders};
  const char *error = failure_of(judge_output, &judging);
  if (error) {
    explain("not checking the output against its libraries: %s", copy_of_text(error));
    return;
  }
  Findings findings = judging.findings;
  Strings errors = {0};
  EACH(finding, findings.all)
    if (gives_wrong_results(finding) && !is_accepted(settings, finding))
      PUSH(errors, fault_in_one_line(finding));
  if (!errors.count) {
    warn_of_faults(&findings);
    return;
  }
  fail("%s would give wrong results:\n  %s", output, join(errors, "\n  "));
}
