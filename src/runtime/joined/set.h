// Decides which joined files share an image. The link, check and the loader all decide with this code.
//
// Two files are *tied* if one needs or overrides a device symbol of the other, if both have one variable, or
// if both use pointers to device functions. Tied files share an image where they can. They cannot if their
// code differs under one name, or if the earlier file's image may be in use already. The later file then gets
// a *bound* image: that holds copies of the code that it calls, and uses the earlier variables by their
// addresses.
//
// A pointer to a device function may come from any earlier image that uses such pointers. The last of those
// is the bound image's *base*. The image lists the base's modules too, to have copies of those functions.
#pragma once
#include "runtime/growing.h"
#include "runtime/joined/record.h"
#include "runtime/map.h"

struct JoinedImage {
  PointerList files;      // that register with it
  JoinedModule **modules; // originals, in the order of linking
  size_t module_count, capacity;
  Map held;      // an original's address -> itself
  Map variables; // variable_key() -> JoinedVariable
  uint64_t key;  // stands for the exact code of its files, in any order

  JoinedImage *base;
  bool is_bound;
  bool needs_base;     // otherwise only pointers tie it, and it may do without
  bool has_early_file; // one without details, whose variables are not known
  unsigned flags;      // of all its modules

  JoinedImage *next; // in the order of making
  void *loaded;      // the loader's own
};

enum { CONSTANT_BANK_SIZE = 1 << 16 };

typedef struct {
  JoinedFile *files, *last_file;
  JoinedFile *first_waiting; // every file before this one has an image; NULL if all have
  JoinedImage *images, *last_image;
  PointerList dissolved;     // images that the set has given up, for the loader to unregister
  size_t bound_count;        // of `images`
  Map definitions;           // a name's hash -> the first JoinedSymbol
  Map originals;             // a code_hash -> the first JoinedModule
  Map sonames, linked_names; // hashed -> the last JoinedFile
  unsigned visit;
} JoinedSet;

CARRIED void add_joined_file(JoinedSet *set, JoinedFile *file);

// Gives each file an image or a verdict. With `may_replace` no image has been used, so one that a new file is
// tied to is dissolved, and made anew with that file. Returns the first new image, or NULL.
CARRIED JoinedImage *place_files(JoinedSet *set, bool may_replace);
CARRIED void dissolve_image(JoinedSet *set, JoinedImage *image);

CARRIED void append_to_image(JoinedImage *image, JoinedModule *original);
CARRIED bool image_holds(const JoinedImage *image, const JoinedModule *module);
CARRIED const JoinedImage *first_base_of(const JoinedImage *image); // itself, if it has no base

// Whether `file` is the result of editing the sources of `earlier`, and building them again.
// They must have a source of the same name, and either that redefines a symbol or the files have the same
// name.
CARRIED bool is_new_build_of(const JoinedSet *set, const JoinedFile *file, const JoinedFile *earlier);
CARRIED bool have_same_name(const JoinedFile *a, const JoinedFile *b);
// Whether another file's symbol has this one's name and other code, so that neither may stand for the other.
CARRIED bool is_namesake(const JoinedSymbol *symbol, const JoinedSymbol *other);

// Equal for the copies of one variable in several modules.
CARRIED uint64_t variable_key(const JoinedVariable *variable);

// NOLINTBEGIN(bugprone-macro-parentheses): names
#define EACH_FILE(file, set) for (JoinedFile *file = LOAD((set)->files); file; file = LOAD(file->next))
#define EACH_FILE_FROM(file, first) for (JoinedFile *file = (first); file; file = file->next)
#define EACH_FILE_OF(file, image) EACH_POINTER(JoinedFile, file, (image)->files)
#define EACH_IMAGE(image, set)                                                                               \
  for (JoinedImage *image = LOAD((set)->images); image; image = LOAD(image->next))
// NOLINTEND(bugprone-macro-parentheses)
