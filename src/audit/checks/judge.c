#include "audit/checks/judge.h"

void judge_process(Findings *findings, Process *process, const Criteria *criteria) {
  bool open_ended = criteria->open_ended || !is_complete_process(process);
  bind_symbols(process);
  judge_registration(findings, process, open_ended);
  EACH(file, process->files) judge_image(findings, file, criteria->open_ended);
  EACH(file, process->files) judge_imports(findings, process, file);
  EACH(file, process->files) judge_limits(findings, file, criteria);
  judge_joined(findings, process, open_ended);
  Usages usages = {.process = process};
  judge_bindings(findings, &usages);
  judge_guards(findings, &usages);
  judge_frameworks(findings, &usages);
  judge_variables(findings, &usages, criteria);
  judge_splits(findings, process);
  EACH(gpu, criteria->gpus)
    EACH(file, process->files) {
      if (is_part_of_joined_image(file))
        judge_joined_architecture(findings, file, gpu);
      else
        judge_architecture(findings, file->name, file->binary->code.units, file->received, gpu);
    }
  if (criteria->faults_only) return;
  judge_unresolved(findings, process);
  add_notes(findings, process);
}
