// Prints a judged process as Graphviz DOT.
#pragma once
#include "audit/finding.h"
#include "audit/process.h"

void print_graph(const Process *process, const Findings *findings);
