// A file that imported device code keeps its copy when the library is replaced, unlike a call of host code.
#include "audit/checks/judge.h"

#include "device/imports.h"

static bool has_module(const Loaded *library, const Import *import) {
  return ANY(unit, library->binary->code.units,
             unit->kind == UNIT_MODULE && same(module_source(unit->id), module_source(import->id)) &&
                 is_import_of(import, unit->file, unit->id, unit->codes));
}

void judge_imports(Findings *findings, const Process *process, const Loaded *file) {
  EACH(import, read_imports(file->binary->elf))
    EACH(library, process->files) {
      if (!same(import->library, library->binary->dynamic.name) || has_module(library, import)) continue;
      add_finding(
          findings, STALE_IMPORT,
          format("%s has a copy of device code from %s, which has changed since", file->name, library->name),
          file->name, library->name, registrar_of(import->id));
    }
}
