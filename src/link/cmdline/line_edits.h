// Changes to a host link's command line. They are kept apart from the line, which every stage reads as the
// user wrote it, and are applied when the linker's arguments are written out.
#pragma once
#include "link/cmdline/host_line.h"

typedef struct {
  bool is_removed;
  bool is_always_needed; // a library that --as-needed must not drop
  Strings before;        // words for the linker, to put ahead of the item
} ItemEdit;

typedef struct LineEdits LineEdits;

LineEdits *new_line_edits(const HostLine *line); // which change nothing yet
LineEdits *copy_of_line_edits(const LineEdits *edits);

// `item` is one of the line's.
ItemEdit *edit_of_item(LineEdits *edits, const Item *item);
bool is_left_out(const LineEdits *edits, const Item *item); // it is removed, or never had words

Strings edited_host_arguments(const LineEdits *edits); // without the driver
