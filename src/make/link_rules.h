// The steps from objects to archives, images, libraries and programs.
#pragma once
#include "make/rules.h"

void print_link_rules(const Build *build, const Target *target);

Strings names_of_output(const Build *build,
                        const Target *target); // the real file, then each link to the one before
const char *inherited(const Target *target, const char *suffix); // an archive's flags go to its users' links
const char *runtime_libraries(const Target *target);

// The libraries as a link names them, in its order. `name_of` gives each one's word.
Strings library_words(const Target *target, Targets libraries, const char *(*name_of)(const Target *));
