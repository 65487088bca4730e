// Keeps the memory in use small while a large file is read from end to end. base/file.c, which makes the
// mappings, implements it.
#pragma once
#include "base/base.h"

// Gives back the pages of a piece of a mapped file, which stays readable. It does nothing unless the program
// has set the flag.
void forget_pages(Bytes input);
extern bool inputs_stay_unchanged;
