// Which further modules a link's device code refers to. ld cannot tell: a kernel's calls leave no trace in
// the host's symbols.
#pragma once
#include "link/plan.h"

// The offers that define what `modules` leave undefined, and what those do in turn. Earlier offers win.
Offers offers_needed_by(Modules modules, Offers offers);
