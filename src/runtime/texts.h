// The other headers of this folder are compiled when a user links, by the user's compiler and for the user's
// processor. The programs carry their text.
#pragma once

// Writes the headers to a temporary folder, and returns the option that lets a compiler find them.
const char *runtime_include_option(void);
