// Symbols that a library must export, whatever its objects or its version script say.
#pragma once
#include "link/plan/plan.h"

// The global symbols of the planned objects that --cudasep-export names.
Table symbols_to_export(const Plan *plan);

// Lifts their hidden visibility, and returns the functions among those.
Strings unhide(const Plan *plan, const Table *symbols);

// If the line has a version script, gives it a copy in which `names` are global.
void export_through_version_script(HostLine *line, Strings names);
