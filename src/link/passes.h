// A link from top to bottom. Start here to see what happens, and in which order.
#pragma once
#include "link/link.h"

// Reads the line and its inputs and makes the plan. It changes nothing, and runs no link.
void survey_link(Link *link);

// After the survey: makes the product, and returns once it is in place. Exits as the tool that failed did.
void run_link(Link *link);

// After the survey, for a link that needs no change: runs the user's own command, and may never return. False
// if the output shows that it had device code after all; the link is then to be surveyed again, and run.
bool run_unchanged(Link *link, Strings command);
