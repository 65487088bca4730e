// The targets of a project of cudasep.mk, and the libraries that each links with. A prebuilt library is a
// target too, named by its path.
#pragma once
#include "make/variables.h"

enum {
  SHARED = 1 << 0, // the six kinds
  STATIC = 1 << 1,
  PLUGINS = 1 << 2,
  PROGRAMS = 1 << 3,
  IMAGES = 1 << 4,
  GROUPS = 1 << 5,
  ANY_KIND = (1 << 6) - 1,
  LIBRARY = 1 << 6, // other targets in _USES are only built first
  ARCHIVE = 1 << 7,
  OPEN = 1 << 8, // an archive whose device code the next link takes
  SEALED = 1 << 9,
  HIDDEN = 1 << 10,
  JOINED = 1 << 11,
  COMPILED_TO_JOIN = 1 << 12, // joined, or an archive that a joined target holds
  LINKABLE = 1 << 13,         // exports its device code, for kernels that are compiled at run time
  NEEDS_PTX = 1 << 14,        // joined or linkable, or an archive that such a target holds
  COMPILED_FOR_LTO = 1 << 15,
};

typedef struct Target Target;
typedef VECTOR(Target *) Targets;

struct Target {
  const Variables *variables;
  const char *name, *file;
  const char *list; // the variable that names it, such as CUDASEP_SHARED
  unsigned traits;
  const char *role, *runtime;
  Target *group;
  Targets members;
  Targets first;     // that it uses, and does not link with
  Targets libraries; // all that it links with, in link order
  Targets held;      // those that are archives, reached with no shared library or seal between
  Targets whole;     // those of the held ones that are taken whole
  bool is_followed;  // the lists are complete
};

typedef struct {
  Variables variables;
  const char *folder; // Make's
  const char *out;    // the build folder with its final slash, or ""
  Targets targets;    // but for prebuilt libraries
  Table by_name;      // and by file
} Project;

// NAME_SUFFIX, its value, and its value as paths without the project's own folder, which may hold spaces.
const char *variable_of(const Target *target, const char *suffix);
const char *setting_of(const Target *target, const char *suffix);
Strings paths_of(const Target *target, const char *suffix);

const char *settings_of(Targets targets, const char *suffix);
bool has_switch(const Project *project, const char *variable);
const char *prefix_of(const Target *target); // for symbols; by default its name as an identifier
const char *normal_path(const Project *project, const char *path); // one spelling for the project's files

Targets only(const Target *target);
Targets having(Targets targets, unsigned traits); // any of them
Targets without(Targets targets, Targets unwanted);
Targets merged_lists(Targets early, Targets late); // of a repeated one the last stays, as linkers need
bool is_among(Targets targets, const Target *target);
Strings files_of(Targets targets);

bool links_with_lto(const Target *target); // some of the code in its device link is compiled for that

Targets device_archives(const Target *target);   // whose device code goes into its device link
Targets fallback_archives(const Target *target); // that it reaches only through a shared library or a seal
Targets shared_libraries(const Target *target);

const Project *read_project(const char *variables);
