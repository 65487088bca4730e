// nvcc makes a module's id from its first external name. For a module with none it draws a number, and then
// no two builds give the same bytes, unless -frandom-seed says which. Two modules with different code must
// not get one id, and two checkouts of the same code should. So the seed covers what the code can depend on,
// and no path to the checkout.
#pragma once
#include "link/cmdline/nvcc_line.h"

// `identity` is the same in every build of this object, and differs between the objects of a build. A seed
// that `outlasts_edits` covers the folder in place of the sources, so that the cache can serve an edited one.
const char *seed_option(const NvccLine *line, const char *source, const char *identity, bool outlasts_edits);
