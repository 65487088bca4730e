// Host code reaches its data by 32-bit offsets, and the linker puts the fat binaries between the two, so 2
// GiB of device code breaks a link. Only pointers lead to fat binaries, so these passes place them after all
// else.
#pragma once
#include "link/link.h"

bool has_large_device_code(const Link *link);
void move_large_code_aside(Link *link);
