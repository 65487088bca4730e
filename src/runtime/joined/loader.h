// What the leader (runtime/member/leader.h) knows of the process: its joined files, their kernels and
// variables, and their images.
//
// One lock guards changes to it. Whoever holds that calls only the runtime's functions for registration, and
// never the dynamic loader. What launches read is only ever added to, so they take no lock.
#pragma once
#include "runtime/joined/set.h"
#include "runtime/loaded_files.h"
#include "runtime/meeting.h"

// A kernel or variable, as host code names it.
typedef struct Entity {
  void *host; // its stub or shadow; for a managed variable, the place of the pointer to it
  const char *name;
  const JoinedModule *module;
  const JoinedVariable *variable; // NULL for a kernel
  struct Entity *next;            // of its file
} Entity;

typedef struct {
  JoinedFile file; // first, so that a JoinedFile is a KnownFile
  MemberBase *member;
  Entity *entities;
  LoadedFile loaded_file;
  JoinedImage *image; // once that is ready
  void ***handles;    // for each module; NULL for one that registers nowhere
  bool *has_registered, *has_entities;
  bool told;
  const unsigned char *names_of_lists; // see next_pointer_list(); NULL for a file of an earlier release
  JoinedModule *optimized;             // the module of its optimized kernels, while its image has that
  Map texts;                           // a context -> what its cudasep_ptx() returns
} KnownFile;

// A shadow of the leader's own for a variable, since a function's static variable has none.
typedef struct {
  void *shadow;       // its address is registered; for a managed variable it holds the pointer
  void **handle;      // NULL for a private library's variable. `shadow` then holds that library's shadow
  JoinedImage *image; // the same
  JoinedVariable variable;
} Alias;

static inline const void *shadow_of(const Alias *alias) {
  return alias->handle ? &alias->shadow : alias->shadow;
}

// What the leader has for an image.
typedef struct {
  void ***handles; // of its parts, and then NULL
  Map parts;       // an original's address -> the handle of the stored part that has it
  Map aliases;     // a hashed name -> Alias
  const StoredImage *stored;
  int awaits_link; // the driver is to link it, and the cache lacks the result

  // Of a bound image.
  struct Binding *binding;
  const Map *homes; // the binding's, once its kernels and variables are registered
  struct Instance *instances;
  int is_eager;
} LoadedImage;

typedef struct {
  JoinedSet set;
  Map entities; // by the address of a stub or shadow, or by a kernel's handle
  int is_used;  // a joined file has called the runtime
  int has_bound_image;
  bool has_earlier_member;
  bool has_other_leader; // of the earlier release, which then takes all that is not private
  Map stored_images;     // by key; their files stay loaded
} Loader;

CARRIED_DATA Loader loader;

CARRIED void note_use(void); // no image is replaced from now on
CARRIED void lock_loader(void);
CARRIED void unlock_loader(void);
