// A link from top to bottom. Start here to see what happens, and in which order.
#pragma once
#include "link/link.h"

// Reads the line and its inputs and makes the plan. It changes nothing, and runs no link.
void survey_link(Link *link);

// After the survey: makes the product, and returns once it is in place. Exits as the tool that failed did.
void run_link(Link *link);

// After the survey, for a link that needs no change: runs the user's own command.
_Noreturn void run_unchanged(const Link *link, Strings command);
