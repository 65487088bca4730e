// Reads the host code of a linked file. It needs no symbol table, so a stripped file reads the same:
// functions are found by the unwind table, and their references by decoding them.
#pragma once
#include "host/host_code.h"

HostCode *read_linked_code(const Binary *binary);
