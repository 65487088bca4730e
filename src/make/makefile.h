// What cudasep.mk asks of cudasep: reads a project's variables, and prints its rules and what its goals need.
#pragma once

void print_makefile(const char *variables);
