// Turns a process, which is a program with the libraries and plugins that it loads, into findings. Each
// judge_*.c looks for one family of faults. Nothing here reads or writes a file.
#pragma once
#include "audit/checks/finding.h"
#include "audit/load/usage.h"

typedef VECTOR(unsigned) Gpus; // 90 for sm_90

typedef struct {
  Gpus gpus;
  bool open_ended;  // a later link may add device links and modules
  bool faults_only; // as in a build: no notes, and no symbols that the host linker has let pass as undefined
} Criteria;

void judge_process(Findings *findings, Process *process, const Criteria *criteria);

// The checks, in the files judge_*.c.
void judge_registration(Findings *findings, const Process *process, bool open_ended);
void judge_image(Findings *findings, const Loaded *file, bool open_ended);
void judge_imports(Findings *findings, const Process *process, const Loaded *file);
void judge_joined(Findings *findings, const Process *process, bool open_ended);
void judge_limits(Findings *findings, const Loaded *file, const Criteria *criteria);
void judge_joined_limits(Findings *findings, const Process *process, const JoinedImage *image);
void judge_bindings(Findings *findings, Usages *usages);
void judge_guards(Findings *findings, Usages *usages);
void judge_frameworks(Findings *findings, Usages *usages);
void judge_variables(Findings *findings, Usages *usages, const Criteria *criteria);
void judge_splits(Findings *findings, const Process *process);
void judge_unresolved(Findings *findings, const Process *process);
void judge_architecture(Findings *findings, const char *name, Units units, Calls received, unsigned gpu);
void judge_joined_architecture(Findings *findings, const Loaded *file, unsigned gpu);
void add_notes(Findings *findings, const Process *process);
