// The passes that give a private library its follower (policy/following.h): the code of runtime/follower.c,
// with a table of the library's variables.
#pragma once
#include "link/link.h"

void add_follower(Link *link); // as one more object of a host link, whose other objects are then watched
void add_follower_to_device_link(Link *link); // for a bare -dlink, which can change no other object
