// The passes that make a link's device code, and the products that need no host link. passes.c gives their
// order.
#pragma once
#include "link/link.h"
#include "link/nvidia/device_link.h"

DeviceLink device_link_of(Link *link);

void set_stale_links_aside(Link *link);
void inherit_device_flags(Link *link);
void link_device_code(Link *link);
void record_imports(Link *link);
void add_device_runtime(Link *link);

void write_device_link_object(Link *link);
void seal_archive(Link *link);
