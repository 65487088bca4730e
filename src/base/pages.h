// Keeps the memory in use small while a large file is read from end to end.
#pragma once
#include "base/bytes.h"

enum { SMALLEST_MAPPING = 1 << 14 }; // a smaller file is read into the heap

extern bool inputs_are_mapped; // and not on the heap, as a fuzzer's are

// Gives back the pages of an input. They stay readable.
void forget_pages(Bytes input);
