// Prints findings: as text for people, as JSON, or as the one-line warnings that follow a link.
#pragma once
#include "audit/checks/finding.h"

enum { JSON_VERSION = 1 };

void print_findings(const Findings *findings, Strings files, Strings device_files);
void print_findings_as_json(const Findings *findings, Strings files, Strings device_files);
void warn_of_faults(const Findings *findings); // one line each
const char *fault_in_one_line(const Finding *finding);
