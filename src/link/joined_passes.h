// The passes of a joined link, which leaves the device link to the moment of loading. passes.c gives their
// order.
#pragma once
#include "link/link.h"

void adopt_role_of_device_link(Link *link);
void refuse_what_cannot_join(const Link *link);
void make_joined_stub(Link *link);
void refuse_broken_set(Link *link);
void store_joined_image(Link *link);
void keep_supplying_libraries(Link *link);
