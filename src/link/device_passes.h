// The passes that make a link's device code, and the products that need no host link. passes.c gives their
// order.
#pragma once
#include "link/link.h"

void link_device_code(Link *link);
void record_imports(Link *link);
void add_device_runtime(Link *link);

void write_device_link_object(Link *link);
void seal_archive(Link *link);
