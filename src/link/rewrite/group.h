// A group is several shared libraries, its members, with one image. The image lies in a further library, the
// hub, and every member's modules call in there. This file keeps each module in one library of the group, and
// the members' references to each other inside the group.
#pragma once
#include "link/plan/plan.h"
#include "policy/rule.h"

// A module calls in once. Drops the objects that the hub or another member on the line holds, and returns
// those libraries.
Strings drop_modules_held_by_group(Inputs *inputs, const Settings *settings);

// Two groups may define one name. So each member also exports what reaches the device under the group's
// prefix, and refers to the other members by those names. Adds them to `exports`.
void keep_references_in_group(const Plan *plan, const Bindings *bindings, Strings *exports);
