#include "audit/report/report.h"

#include "audit/report/output.h"
#include "format/demangle.h"

enum { MOST_LISTED = 8, MOST_WARNINGS = 5 };

static const char *severity_of(const Finding *finding) { return is_fault(finding) ? "fault" : "note"; }

static void print_list(const char *label, Strings items) {
  for (size_t i = 0; i < items.count && i <= MOST_LISTED; i++)
    printf("  %-9s%s\n", i ? "" : label,
           i < MOST_LISTED ? printable(items.items[i])
                           : format("and %zu more; --json lists all", items.count - i));
}

static void print_finding(const Finding *finding) {
  const Explanation *explanation = explanation_of(finding);
  printf("%s: %s: %s [%s]\n", program_name, severity_of(finding), printable(finding->message),
         explanation->id);
  print_list("files:", keys_of(&finding->files));
  print_list("symbols:", readable_symbols(finding));
  printf("  effect:  %s\n  cure:    %s\n", explanation->effect, explanation->cure);
}

void print_findings(const Findings *findings, Strings files, Strings device_files) {
  EACH(finding, findings->all)
    if (is_fault(finding)) print_finding(finding);
  EACH(finding, findings->all)
    if (!is_fault(finding)) print_finding(finding);
  size_t faults = count_faults(findings);
  printf("%s: %s and %s in %s, %zu with device code\n", program_name, counted(faults, "fault"),
         counted(findings->all.count - faults, "note"), counted(files.count, "file"), device_files.count);
}

void print_findings_as_json(const Findings *findings, Strings files, Strings device_files) {
  size_t faults = count_faults(findings);
  printf("{\n  \"version\": %d,\n  \"files\": %s,\n  \"device_files\": %s,\n", JSON_VERSION,
         quoted_list(files), quoted_list(device_files));
  printf("  \"faults\": %zu,\n  \"notes\": %zu,\n  \"findings\": [", faults, findings->all.count - faults);
  EACH(finding, findings->all) {
    const Explanation *explanation = explanation_of(finding);
    printf("%s\n    {\n      \"id\": \"%s\",\n      \"severity\": \"%s\",\n      \"message\": %s,\n",
           PLACE(finding) == findings->all.items ? "" : ",", explanation->id, severity_of(finding),
           quoted(finding->message));
    printf("      \"files\": %s,\n      \"symbols\": %s,\n      \"mangled\": %s,\n",
           quoted_list(keys_of(&finding->files)), quoted_list(readable_symbols(finding)),
           quoted_list(keys_of(&finding->symbols)));
    printf("      \"effect\": %s,\n      \"cure\": %s\n    }", quoted(explanation->effect),
           quoted(explanation->cure));
  }
  printf("%s]\n}\n", findings->all.count ? "\n  " : "");
}

const char *fault_in_one_line(const Finding *finding) {
  Strings symbols = keys_of(&finding->symbols);
  const char *example =
      symbols.count ? format(" (%.120s%s)", demangle(symbols.items[0]), symbols.count > 1 ? ", ..." : "")
                    : "";
  return format("%s [%s]; %s", printable(format("%s%s", finding->message, example)),
                explanation_of(finding)->id, explanation_of(finding)->cure);
}

void warn_of_faults(const Findings *findings) {
  size_t count = 0;
  EACH(finding, findings->all)
    if (is_fault(finding) && ++count <= MOST_WARNINGS) warn("%s", fault_in_one_line(finding));
  if (count > MOST_WARNINGS)
    warn("%s more; cudasep check lists them", counted(count - MOST_WARNINGS, "fault"));
}
