// Decides which joined files share an image. The link, check and the loader all decide with this code.
//
// Two files are *tied* if one needs or overrides a device symbol of the other, if both have one variable, or
// if both use pointers to device functions. Tied files share an image where they can. They cannot if their
// code differs under one name, or if the earlier file's image may be in use already. The later file then gets
// a *bound* image: that holds copies of the code that it calls, and uses the earlier variables by their
// addresses.
//
// A function pointer holds only where the constant bank has the same layout. So a bound image with pointers
// *extends* the earlier one, its base: it has the base's modules in their order, and then its own.
#pragma once
#include "runtime/joined/map.h"
#include "runtime/joined/record.h"

struct JoinedImage {
  JoinedModule **modules; // originals, in the order of linking
  size_t module_count, capacity;
  Map held;      // an original's address -> itself
  Map variables; // variable_key() -> JoinedVariable
  uint64_t key;  // stands for the exact code of its files, in any order

  JoinedImage *base;
  bool is_bound;
  bool takes_kernels; // the base's files launch from here, since they may call this image's functions
  bool needs_base;    // otherwise only pointers tie it, and it may do without
  bool is_dissolved;
  bool has_early_file; // one without details, whose variables are not known
  unsigned flags;      // of all its modules

  JoinedImage *next; // in the order of making
  void *loaded;      // the loader's own
};

enum { CONSTANT_BANK_SIZE = 1 << 16 };

typedef struct {
  JoinedFile *files;
  JoinedImage *images;
  Map definitions; // a name's hash -> the first JoinedSymbol
  Map originals;   // a code_hash -> the first JoinedModule
  Map sonames;     // hashed -> JoinedFile
  unsigned visit;
} JoinedSet;

CARRIED void add_joined_file(JoinedSet *set, JoinedFile *file);

// Gives each file an image or a verdict. With `may_replace` no image has been used, so one that a new file is
// tied to is dissolved, and made anew with that file.
CARRIED void place_files(JoinedSet *set, bool may_replace);
CARRIED void dissolve_image(JoinedSet *set, JoinedImage *image);

// A bound image's modules without those that only its base needs. The caller frees the list.
CARRIED JoinedModule **modules_without_base(JoinedSet *set, const JoinedImage *image, size_t *count);

// Equal for the copies of one variable in several modules.
CARRIED uint64_t variable_key(const JoinedVariable *variable);

// NOLINTBEGIN(bugprone-macro-parentheses): names
#define EACH_FILE(file, set) for (JoinedFile *file = LOAD((set)->files); file; file = LOAD(file->next))
#define EACH_IMAGE(image, set)                                                                               \
  for (JoinedImage *image = LOAD((set)->images); image; image = LOAD(image->next))
// NOLINTEND(bugprone-macro-parentheses)
