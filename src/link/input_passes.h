// The passes that lead from a command line to a plan. They find and open the files that the linker will read,
// and then ask the planner what to do with their device code. passes.c gives their order.
#pragma once
#include "link/link.h"

void read_line(Link *link);
void add_common_files_to_hub(Link *link);
void open_inputs(Link *link);
void adopt_clangs_objects(Link *link);
void leave_modules_to_group(Link *link);
void plan_link(Link *link);
void refuse_unlinked_offloading(const Link *link);

// Fails for an input that is missing or of no use, or that is also the output.
void refuse_bad_inputs(const Link *link);
