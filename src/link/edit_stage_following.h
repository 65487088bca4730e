// The edits that give a private library its follower (policy/following.h): the code of runtime/follower.c,
// with a table of the library's variables.
#pragma once
#include "link/device_stage.h"

// Returns one more object for the host link, whose other objects are then watched; or NULL.
const char *add_follower(const LinkInputs *in, const LinkedCode *code);

// For a bare -dlink: its object with the follower merged in.
InputObject *with_follower(const LinkInputs *in, InputObject *device_link, VariableCopies copies);
