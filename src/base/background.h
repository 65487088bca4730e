// Work on a thread of its own. It may allocate and compute, on data that nothing else changes meanwhile.
#pragma once

typedef struct Background Background;

Background *start_background(void (*work)(void *context), void *context);

// Returns once the work is done. If it has failed, it fails again here.
void finish_background(Background *background);
