// Finds the real nvcc. That takes care, because users also install cudasep-cc under the name nvcc, or behind
// a script of that name.
#pragma once
#include "base/spawn.h"

// What is known of the toolkit. Each fact is found when it is first needed.
typedef struct {
  const char *named;          // by the user; NULL: search for it
  const char *nvcc, *version; // the program, and what its --version prints
  const char *help;
  struct Question *dry_run, *host_dry_run; // the latest questions put to nvcc --dryrun
} Toolkit;

bool has_nvcc(const Toolkit *toolkit);

// Fails when there is no nvcc, or when it is cudasep-cc under another name.
const char *nvcc_of(Toolkit *toolkit);

// Whether the program is cudasep-cc under another name, or has been seen to call it.
bool leads_back_here(const char *candidate);

// nvcc behind CUDASEP_LAUNCHER, for a compile.
Strings nvcc_compile_command(Toolkit *toolkit);

// The toolkit's release as 1209 for 12.9; 0 when nvcc does not say.
unsigned toolkit_release(Toolkit *toolkit);
enum { FIRST_RELEASE_WITH_SEED = 1209, FIRST_RELEASE_THAT_HIDES = 1300 };

// NULL unless nvcc --help lists the option; then "" if it takes no value.
const char *toolkit_option(Toolkit *toolkit, const char *short_name);

// NVIDIA's tools spend up to a third of their time on page faults. This has glibc's malloc take memory in
// huge pages, and keep it, unless the user has settings of their own.
void ask_for_huge_pages(Command *command);
