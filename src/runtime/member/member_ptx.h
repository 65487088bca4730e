// cudasep_ptx() of a file that is joined, or that imports state. The leader writes the text, since it knows
// the file's image.
#pragma once
#include "runtime/meeting.h"

CARRIED const char *write_ptx_of_member(const Member *member);
