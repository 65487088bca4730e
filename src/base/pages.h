// Keeps the memory in use small while a large file is read from end to end. base/file.c, which makes the
// mappings, implements it.
#pragma once
#include "base/base.h"

// Gives the memory of part of a mapped file back to the kernel. The bytes stay readable, and are read from
// disk again on demand. This would lose writes to the mapping, so it does nothing unless the program has set
// `inputs_stay_unchanged`.
void forget_pages(Bytes input);
extern bool inputs_stay_unchanged;
