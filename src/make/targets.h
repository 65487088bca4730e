// Reads a project's targets from its variables, stops at any mistake in them, and follows _USES.
#pragma once
#include "make/project.h"

const Project *read_project(const char *variables);
