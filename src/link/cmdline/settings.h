// The --cudasep-* options and their environment variables, which cudasep-cc and cudasep-link share.
#pragma once
#include "base/base.h"

typedef enum { BIND_AUTO, BIND_REGISTRATION, BIND_NONE } BindMode;

// Where the device code of a link's objects is linked.
typedef enum {
  ROLE_PRIVATE,  // by this link, unless a device-link object on its line fits
  ROLE_JOINED,   // when the file is loaded, with that of the joined files that it is tied to
  ROLE_DEFERRED, // by the link of a program or of another library
} Role;

typedef struct {
  const char *nvcc;   // NULL: search for it
  const char *prefix; // for registration symbols; "" for none
  BindMode bind;
  Role role;
  bool role_was_chosen;
  const char *group;      // a joined file joins only those of the same group; "" for none
  bool stores_image;      // a joined library does, as a program would
  bool is_linkable;       // the output exports cudasep_ptx()
  bool host_link_follows; // through cudasep-link
  bool seal, incremental, explains;
  bool allows_missing_arch; // an object may lack an architecture of the link
  Strings private_files;    // objects and archives whose host data is private
  Strings shared_files;     // those whose host data keeps its ELF meaning
  Strings own, share;       // patterns of symbols to bind, and not to
  Strings exports;          // patterns of symbols to export, although they were compiled hidden
  Strings fallback_files;   // archives that a device link takes from only what it cannot do without
  Strings members;          // sonames that the output needs, although they are not linked yet
} Settings;

// Reads the environment, then takes the --cudasep-* options out of `words`. `usage` is for --cudasep-help.
Settings take_settings(Strings *words, const char *usage);

// The same settings for a device link whose host link follows, and carries out the rest.
Settings settings_for_device_link(Settings settings);

// --cudasep-own and --cudasep-share as words, which a bare -dlink stores for its host link.
Strings symbol_choices(const Settings *settings);
bool is_symbol_choice(const char *word);
void adopt_symbol_choices(Settings *settings, Strings words); // other words are passed over

bool is_switched_on(const char *origin, const char *value); // fails for what means neither

_Noreturn void print_settings_help(const char *usage);
_Noreturn void print_version(void);

static inline bool joins(const Settings *settings) { return settings->role == ROLE_JOINED; }
bool asks_for_binding(const Settings *settings); // so that even a link with no device code is changed
