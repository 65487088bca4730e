// The two objects that a joined link makes in place of an ordinary device link. Each is C that is generated
// here, over the headers of src/runtime.
#pragma once
#include "link/nvidia/stub.h"

// What takes the calls of the plan's modules, and joins them to the other files' when it is loaded.
// `record` is joined_record()'s, for the modules and copies of the plan's image.
const char *joined_stub_source(const Plan *plan, Bytes record);

// The holder of the plan's images, for the set with that key. `identities` maps each id to its JoinedModule.
const char *stored_image_source(const Plan *plan, uint64_t key, const Table *identities);
