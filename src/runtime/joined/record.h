// What a joined file says of its modules: enough to decide, with no look at their code, which modules share
// an image. The record has two halves. Files from the release that introduced joining have only the first.
// docs/formats.md gives the format.
#pragma once
#include "runtime/carried.h"

#define JOINED_HEADING "cudasep joined 1"
#define DETAILS_HEADING "cudasep details 1"

enum {
  MODULE_HAS_STATE = 1,
  MODULE_CALLS_INDIRECTLY = 2,
  MODULE_TAKES_ADDRESSES = 4, // of device functions
  MODULE_IS_COPY = 8,         // imported code, which has no host side
  MODULE_USES_POINTERS = MODULE_CALLS_INDIRECTLY | MODULE_TAKES_ADDRESSES,
};

enum {
  SYMBOL_DEFINED = 1, // otherwise the module needs it
  SYMBOL_WEAK = 2,
  SYMBOL_IS_STATE = 4,
  SYMBOL_MAY_REACH_STATE = 8,
  SYMBOL_HAS_HOST_SIDE = 16, // a kernel or a variable
  SYMBOL_IS_VARIABLE = 32,   // one that this module does not write may still be state in another
};

enum { VARIABLE_IS_STATE = 1, VARIABLE_IS_WEAK = 2, VARIABLE_IS_CONSTANT = 4, VARIABLE_IS_MANAGED = 8 };

typedef struct JoinedFile JoinedFile;
typedef struct JoinedModule JoinedModule;
typedef struct JoinedImage JoinedImage;

// An external device symbol that a module defines or needs.
typedef struct JoinedSymbol {
  unsigned flags;
  uint64_t hash;    // of the mangled name
  uint64_t code;    // a hash of a weak symbol's code or size; 0 if that is not known
  const char *name; // for messages
  JoinedModule *module;
  struct JoinedSymbol *next; // definition of this name in the set; strong ones come first

  // Of the first definition. With these, a name that hundreds of files define costs each of them little.
  struct JoinedSymbol *last_strong;
  bool has_variants; // not all definitions are copies of one module
} JoinedSymbol;

// Any variable that a module defines, static ones too.
typedef struct {
  unsigned flags;
  uint64_t size;
  const char *name; // mangled
  JoinedModule *module;
} JoinedVariable;

struct JoinedModule {
  JoinedFile *file;
  const char *id, *source;
  const char *origin;              // the private library whose variables it uses; "" for a joined module
  uint64_t bytes_hash;             // changes with every byte of the fat binary
  uint64_t code_hash;              // the same for two compiles of the same code
  uint64_t identity[2], digest[2]; // stronger forms of the code's hash and of the bytes'; or zeros
  unsigned flags;
  JoinedSymbol *symbols;
  JoinedVariable *variables;
  size_t symbol_count, variable_count;

  // The set's notes.
  JoinedModule *original;  // itself, or the same module in an earlier file
  JoinedModule *next_twin; // among the originals with one code_hash
  const void *fatbin;      // once its file is loaded
  JoinedImage *holder;     // of an original: the first image that holds it
};

// Every copy of the device runtime does the same, whatever its toolkit, so it has this as its code_hash.
enum { DEVICE_RUNTIME_CODE = 1 };
static inline bool is_device_runtime_module(const JoinedModule *module) {
  return module->code_hash == DEVICE_RUNTIME_CODE;
}

typedef enum { JOINS, LACKS_SYMBOL, CLASHES, COMES_LATE, IMPORT_IS_STALE } JoinVerdict;

struct JoinedFile {
  const char *name, *soname;
  const char *linked_name;   // the output of its link, which a copy under another name keeps; or NULL
  const char *const *needed; // the sonames of the libraries that it needs, and then NULL; or NULL
  const char *group;         // it joins only files with the same one; "" for none
  bool has_details;
  bool has_extras;                          // see MemberExtras in runtime/meeting.h
  const struct OptimizedKernels *optimized; // or NULL
  bool imports_state;                       // its kernels reach a variable of a library that it does not join
  bool is_private;                          // it is in the set for that alone, and offers nothing
  unsigned flags;                           // of all its modules
  JoinedModule *modules;
  size_t module_count;

  // The set's notes.
  JoinedFile *next;    // in the order of loading
  JoinedFile *tied_to; // leads to the one file that stands for all that are tied
  JoinedImage *image;  // that it registers with; NULL while it has none
  bool uses_optimized; // its image has its optimized kernels
  bool repeats_name;   // an earlier file has its soname or its linked name
  bool is_superseded;  // a later file is a new build of the same library
  JoinVerdict verdict;
  const JoinedFile *other; // with which it clashes, or whose state it cannot reach
  const char *subject;     // the symbol or module that the verdict is about
  unsigned visit;
};

// A copy of a constant that nothing writes is as good as the original, and faster to read.
static inline bool is_copied_freely(const JoinedVariable *variable) {
  return variable->flags & VARIABLE_IS_CONSTANT && !(variable->flags & VARIABLE_IS_STATE);
}

// The record leaves out vtables and other lists of pointers to functions. A file has those apart: each one's
// name and 8-byte size, and then an empty name. This takes the next one off `names`, and is false at the end.
CARRIED bool next_pointer_list(const unsigned char **names, JoinedVariable *list);

typedef struct {
  const unsigned char *at, *end; // `at` is NULL once the bytes have run out
} RecordCursor;

// False for a damaged record, or one of another version.
CARRIED bool read_joined_record(RecordCursor *cursor, JoinedFile *file);

// NOLINTBEGIN(bugprone-macro-parentheses): names
#define EACH_MODULE(module, file)                                                                            \
  for (JoinedModule *module = (file)->modules; module < (file)->modules + (file)->module_count; module++)
#define EACH_SYMBOL(symbol, module)                                                                          \
  for (JoinedSymbol *symbol = (module)->symbols; symbol < (module)->symbols + (module)->symbol_count;        \
       symbol++)
#define EACH_VARIABLE(variable, module)                                                                      \
  for (JoinedVariable *variable = (module)->variables;                                                       \
       variable < (module)->variables + (module)->variable_count; variable++)
// NOLINTEND(bugprone-macro-parentheses)
