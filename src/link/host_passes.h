// The passes that rewrite a link's objects in temporary copies, run the host linker, and look at what it
// made. passes.c gives their order.
#pragma once
#include "link/host/linker_run.h"
#include "link/link.h"

bool defers_device_link(const Link *link);
Linker linker_of(Link *link);
void choose_where_to_link(Link *link);
bool needs_changes(const Link *link);
void link_host_code_as_given(Link *link);

void rewrite_registration(Link *link);
void rewrite_group_references(Link *link);
void rewrite_exports(Link *link);
void keep_needed_libraries(Link *link);
void write_copies(Link *link);
void link_host_code(Link *link);

void correct_side_files(const Link *link);

bool meets_other_device_code(const Link *link);
