// Names come from files, so they are escaped on the way out.
#pragma once
#include "base/base.h"

const char *printable(const char *text); // for a terminal: control characters and bad UTF-8 become '?'
const char *quoted(const char *text);    // a string of JSON or of DOT, with its quotes; NULL gives null
const char *quoted_list(Strings texts);  // a JSON array
const char *truth(bool value);           // "true" or "false"
const char *counted(size_t count, const char *noun); // "1 fault", "2 faults"
const char *dot_label(Strings lines);
