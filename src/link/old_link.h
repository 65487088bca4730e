// Judges the device-link objects that a link line brings along.
#pragma once
#include "link/plan.h"

// Drops those that do not fit this link, and has the plan want their modules. Says whether it dropped any.
bool drop_unfit_links(Plan *plan);

// The symbols that the loader looks up for a linked file.
Table dynamically_bound(const Object *library);
