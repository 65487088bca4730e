// A link never changes its inputs. This writes each edited object to a temporary file, and puts that in the
// original's place on the line.
#pragma once
#include "link/plan/plan.h"

// The object as a file: its own, or a temporary one with the draft or the member in it.
const char *file_for(const InputObject *input,
                     Table *copies); // which, unless NULL, maps it to the input's path

// Makes an archive of the objects.
void write_archive(const char *path, InputObjects objects);

// Puts the copies into the line, and takes out what the plan dropped. `head` gains the leading objects.
void put_copies_on_line(const Plan *plan, Strings *head, Table *copies);
