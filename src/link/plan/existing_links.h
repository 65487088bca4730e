// A link line may bring device-link objects along, made earlier by nvcc or by cudasep. One that fits this
// link is kept. One that is stale, or holds other modules than the host link does, is set aside, and its
// modules go into a new device link.
#pragma once
#include "link/plan/plan.h"

Codes image_codes(const Object *link);

// Drops those that do not fit this link, and has the plan want their modules. Says whether it dropped any.
bool drop_unfit_links(Plan *plan);
