// Modules whose host objects are in shared libraries, and which call in to this link's image. That happens in
// two ways. A library may have been linked with no device link of its own, and wait for one. Or this link's
// device link may hold all the modules of a library that has its own: under nvcc it then takes the library
// over, and builds that ship a library both shared and as an archive rely on it.
#pragma once
#include "link/plan/plan.h"

void note_waiting_libraries(Plan *plan); // after each selection
void note_takeovers(Plan *plan);         // once, before anything is wanted

// For a bare -dlink whose line has code in archives alone.
void note_unused_archives(Plan *plan);

// For a device-link object on a program's line: libraries that nvcc linked, and that it takes over by itself.
void note_libraries_covered_by(Plan *plan, const InputObject *link);
