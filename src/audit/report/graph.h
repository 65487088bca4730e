// Prints a judged process as Graphviz DOT.
#pragma once
#include "audit/checks/finding.h"
#include "audit/load/process.h"

void print_graph(const Process *process, const Findings *findings);
