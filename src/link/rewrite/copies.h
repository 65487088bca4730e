// A link never changes its inputs. This writes each edited object to a temporary file, and puts that in the
// original's place on the line.
#pragma once
#include "link/cmdline/line_edits.h"
#include "link/plan/plan.h"
#include "link/rewrite/drafts.h"

// The object as a file: its own, or a temporary one that holds its draft or the archive's member. `copies`,
// unless it is NULL, gains an entry from that temporary file to the input's path.
const char *file_for(const Drafts *drafts, const InputObject *input, Table *copies);

void write_archive(const Drafts *drafts, const char *path, InputObjects objects);

typedef struct {
  const Plan *plan;
  const Drafts *drafts;
  LineEdits *line;
  Table *copies; // as for file_for()
} Substitution;

// Puts the copies into the line, and takes out what the plan has set aside. `head` gains the leading objects.
void put_copies_on_line(const Substitution *work,
                        Strings *head); // which, unless NULL, maps it to the input's path
