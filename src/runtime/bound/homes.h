// Each device variable exists once in a context. The first image that holds it is its *home*; for an imported
// variable that is the private library's image. To a bound image, a variable with an earlier home is
// *foreign*.
#pragma once
#include "runtime/joined/loader.h"

// Links an earlier bound image if need be. Returns its own `homes`, or NULL if it does not work.
typedef const Map *ImageBinder(JoinedImage *image);

// Fills `homes`, from the hashed name of each foreign variable to its Alias. Needs a context. Returns a
// variable that ought to have a home and has none, or NULL.
CARRIED const JoinedVariable *find_homes(JoinedImage *image, Map *homes, ImageBinder *bind);

CARRIED Alias *alias_in(JoinedImage *image,
                        const JoinedVariable *variable); // NULL if the image has left it out
CARRIED void *address_of(const Alias *alias);            // in the current context; NULL after a failure
