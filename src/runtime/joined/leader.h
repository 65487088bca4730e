// The leader takes each joined file into the set as it is loaded, and registers the images that the set
// makes. It never replaces an image that a context may have loaded. Bound images wait for their first use
// (runtime/joined/binding.h).
//
// Its lock guards changes to the set. Whoever holds it calls only the runtime's functions for registration,
// and never the dynamic loader. What launches read is only ever added to, so they take no lock.
#pragma once
#include "runtime/joined/set.h"
#include "runtime/loaded_files.h"
#include "runtime/meeting.h"

enum { ATTRIBUTE_COUNT = 32 };

// A kernel or variable, as host code names it.
typedef struct Entity {
  void *host; // its stub or shadow; for a managed variable, the place of the pointer to it
  const char *name;
  const JoinedModule *module;
  const JoinedVariable *variable; // NULL for a kernel
  int *attributes;                // that cudaFuncSetAttribute gave it
  uint32_t set_attributes;        // a bit for each
  struct Entity *next;            // of its file
} Entity;

typedef struct {
  JoinedFile file; // first, so that a JoinedFile is a KnownFile
  MemberBase *member;
  Entity *entities;
  JoinedImage *image, *latest; // once they are ready: its own, and the one that its kernels run from
  void ***handles;             // for each module; NULL for one that registers nowhere
  bool *has_registered, *has_entities;
  bool told;
} KnownFile;

// A shadow of the leader's own for a variable, since a function's static variable has none.
typedef struct {
  void *shadow; // its address is registered; for a managed variable it holds the pointer
  void **handle;
  const JoinedVariable *variable;
} Alias;

// What the leader has for an image.
typedef struct {
  void ***handles; // of its parts, and then NULL
  Map aliases;     // variable_key() -> Alias
  const StoredImage *stored;
  int awaits_link;          // the driver is to link it, and the cache lacks the result
  struct Binding *bindings; // of a bound image: one for each context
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

CARRIED const Leader *become_leader(void (*route)(Member *, ForwardedCall *),
                                    char (*initialize_managed)(char (*)(void **)));
CARRIED void lock_loader(void);
CARRIED void unlock_loader(void);

CARRIED bool belongs_with_this_file(const MemberBase *member);
CARRIED MemberBase *
earlier_member_in(const LoadedFile *file); // of the earlier release, and of this group; or NULL

CARRIED Alias *register_alias(void **handle, const JoinedVariable *variable);
CARRIED void register_kernel(void **handle, void *stub, const char *name);
