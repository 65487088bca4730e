// A host link's command line, as a list of options and files that can be edited and written out again.
#pragma once
#include "base/base.h"

typedef struct {
  const char *name;  // an option without its dashes, by its short name if it has one; NULL for a file
  const char *value; // the option's value, or the file's name
  bool for_linker;   // came through -Wl, or -Xlinker
  Strings words;     // as written; empty once removed, and for what the driver adds by itself
} Item;

typedef struct {
  Strings driver;     // g++, or ccache g++
  bool is_ld;         // the linker is called with no compiler before it
  const char *linker; // the one that the driver says it runs; NULL if it was not asked
  VECTOR(const Item) items;
} HostLine;

HostLine read_host_line(Strings driver, Strings words);

// Takes away the words of one of the line's items, so that it can still be found but is not passed on.
void remove_item(HostLine *line, const Item *item);

#define IS_OPTION(item, ...) ((item)->name && IS_ONE_OF((item)->name, __VA_ARGS__))
// The last use of an option, for the driver or for the linker; NULL for none.
const Item *find_item(const HostLine *line, const char *name);
bool is_linker_name(const char *program);
bool does_not_link(const HostLine *line); // it compiles, prints, or links only partly
bool makes_shared_library(const HostLine *line);
const char *linker_name(const HostLine *line); // as far as the line tells: "lld", "/usr/bin/ld.gold", "g++"

// Adds a linker option or a file to arguments for this line's driver.
void add_linker_word(const HostLine *line, Strings *arguments, const char *word);

void add_linker_words(const HostLine *line, Strings *arguments, Strings words);
void add_item_words(const HostLine *line, Strings *arguments, const Item *item);

// The arguments, without the driver.
Strings host_arguments(const HostLine *line);
