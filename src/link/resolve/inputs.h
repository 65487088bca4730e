// Finds and opens the files of a link line as ld would: by path, by -l, and through linker scripts. An input
// file is an object, an archive or a shared library. An input object is an object, one member of an archive
// or a shared library. An operand is one appearance of a file on the line, with the options in force there.
#pragma once
#include "device/object.h"
#include "format/archive.h"
#include "format/elf_draft.h"
#include "link/cmdline/host_line.h"

typedef struct InputFile InputFile;

// An object, an archive's member or a shared library.
typedef struct {
  const Object *object;
  const InputFile *file;
  const Member *member;  // NULL for a file of its own
  size_t number;         // tells it from all others, so that later stages can keep notes on it in arrays
  bool adopted;          // `object` is cudasep's version of it, and not what the file holds
  const ElfDraft *draft; // what to link, for an object that no file holds as it is; else NULL
} InputObject;

typedef VECTOR(const InputObject *) InputObjects;

bool lists_input(InputObjects objects, const InputObject *input);

struct InputFile {
  const char *path;
  const Archive *archive;            // NULL for an object or a shared library
  const InputObjects *with_modules;  // use objects_with_modules()
  const InputObject *const *objects; // one for each member, NULL until it is read; or the file's only one
};

// One appearance of a file on the line. A file can appear many times.
typedef struct {
  const InputFile *file;
  const Item *item;        // what names it, directly or through a script
  const InputFile *beside; // for a -l that found a shared library: the archive of that name

  bool whole, as_needed;
  bool lazy; // an object between --start-lib and --end-lib
  bool from_script;
  bool in_group; // its item stands between --start-group and --end-group
} Operand;

// Inputs that ld searches again and again: --start-group, or a script's GROUP.
typedef struct {
  size_t first, end;
} Group;

typedef struct Inputs {
  VECTOR(const Operand) operands;
  VECTOR(const Group) groups; // in the order of their ends, so inner ones first
  uint16_t machine;           // the ELF machine that the link is for; EM_NONE with no input
  Strings folders;            // -L, in order
  Strings undefined;          // -u and its kin
  Strings undefined_patterns; // --undefined-glob
  Strings wrapped;            // --wrap
  bool resolves_backwards;    // as lld and mold do: an archive serves what comes after it too
  const char *problem;        // the first file that is missing or of no use; the host linker would say so too
  Table files;                // identity -> InputFile: all that have been opened, also by later stages
} Inputs;

// Where the linker looks for a library that the driver's own -L options do not lead to. Asking runs a
// program, so it is put off until then.
typedef struct {
  Strings (*ask)(void *context); // may be NULL
  void *context;
} LaterFolders;

Inputs *read_inputs(const HostLine *line, LaterFolders later);

// Most links have no device code, and must not pay for a close look. This opens only the shared libraries,
// and returns NULL at the first object or archive that may hold some.
Inputs *glance_at_inputs(const HostLine *line, LaterFolders later);

const InputFile *open_input(const Inputs *inputs,
                            const char *path);         // NULL unless an object, archive or shared library
size_t object_count(const InputFile *file);            // the length of its `objects`
const InputObject *lone_object(const InputFile *file); // NULL for an archive
const InputObject *shared_library_in(const InputFile *file);            // or NULL
InputObjects loose_device_links(const Inputs *inputs);                  // those that are in no archive
const InputObject *member_object(const InputFile *file, size_t member); // NULL for a member that is no object
InputObjects objects_with_modules(const InputFile *file);
InputObjects objects_with_offloaded_code(const InputFile *file);
// For the input stage: from now on `input` stands for `version`, which also defines `new_symbol`.
void adopt_version(Inputs *inputs, const InputObject *input, const Object *version, const char *new_symbol);

// An object that this link has made, such as its device link.
const InputObject *generated_input(const Object *object, const ElfDraft *draft);

typedef struct {
  InputObjects found;
  bool lacks_one; // a library that one of them needs was not found
} Libraries;

// The libraries on the line, and then all that they need, breadth first. They are looked for roughly as ld
// and the loader would. The system's and NVIDIA's own, and those that cannot be found, are left out.
Libraries libraries_with_dependencies(const Inputs *inputs, const HostLine *line, const char *own_name);
