// What the libraries of a group need beyond prefixed registration.
#pragma once
#include "link/plan.h"
#include "model/reach.h"

// A module calls in once. Drops the objects that the hub or another member on the line holds, and returns
// those libraries.
Strings drop_modules_held_by_group(Inputs *inputs);

// Two groups may define one name. So each member also exports what reaches the device under the group's
// prefix, and refers to the other members by those names. Adds them to `exports`.
void keep_references_in_group(const Plan *plan, const Reach *reach, Strings *exports);
