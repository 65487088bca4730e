// The other files of this folder are compiled when a user links, by the user's compiler and for the user's
// processor. The programs carry their text.
#pragma once

// Writes them to a temporary folder, and returns the option that lets a compiler find them.
const char *runtime_include_option(void);

// C that includes the sources with these names, which are separated by spaces.
const char *runtime_includes(const char *names);
