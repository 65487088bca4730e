// How a link adds the pieces of link/rewrite/pieces.h to one of its objects.
#pragma once
#include "link/input_stage.h"
#include "link/rewrite/pieces.h"

// `key` tells the object from any other that may get into the same file.
Carrier carrier_for(const LinkInputs *in, ElfDraft *draft, Digest key);
