// Where the files that come with the programs are, in an installation or in a checkout.
#include "cmd/verbs.h"

// Both places are relative to the program's folder: PREFIX/bin, or CHECKOUT/build/bin.
static const char *locate(const char *installed, const char *in_checkout) {
  const char *bin = folder_of(own_path()), *found = real_path(path_in(bin, installed));
  if (!found) found = real_path(path_in(bin, in_checkout));
  if (!found) fail("%s is missing; run install.sh again", path_in(bin, installed));
  return found;
}

const char *makefile_path(void) { return locate("../include/cudasep.mk", "../../mk/cudasep.mk"); }

const char *templates_folder(void) { return locate("../share/cudasep/templates", "../../templates"); }
