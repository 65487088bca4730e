// The --cudasep-* options and their environment variables, which cudasep-cc and cudasep-link share.
#pragma once
#include "base/vector.h"
#include <stdbool.h>

typedef enum { BIND_AUTO, BIND_REGISTRATION, BIND_NONE } BindMode;

typedef enum {
  ROLE_PRIVATE,  // the link has its own device image
  ROLE_DEFERRED, // a later link does the device link
  ROLE_MEMBER,   // a group's hub does it
  ROLE_HUB,      // it holds the image of a group's members
} Role;

typedef struct {
  const char *nvcc;   // NULL: search for it
  const char *prefix; // for registration symbols; "" for none
  BindMode bind;
  Role role;
  bool seal;
  bool allows_missing_arch; // an object may lack an architecture of the link
  Strings private_files;    // objects and archives whose host data is private
  Strings exports;          // patterns of symbols to export, although they were compiled hidden
} Settings;

extern Settings settings;

// Reads the environment, then takes the --cudasep-* options out of `words`. `usage` is for --cudasep-help.
Strings take_settings(Strings words, const char *usage);
_Noreturn void print_settings_help(const char *usage);
_Noreturn void print_version(void);
