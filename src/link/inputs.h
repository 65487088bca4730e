// The files of a link line, found and opened as ld would.
#pragma once
#include "base/table.h"
#include "format/archive.h"
#include "format/elf_draft.h"
#include "link/host_line.h"
#include "link/nvcc_line.h"
#include "model/object.h"

typedef struct InputFile InputFile;

// An object, an archive's member or a shared library.
typedef struct {
  Object *object;
  InputFile *file;
  Member *member;  // NULL for a file of its own
  size_t input;    // the input at which ld takes it
  bool taken;      // by the latest selection
  bool dropped;    // to be kept out of the link
  ElfDraft *draft; // the changed copy that stands in for it, or NULL
} Part;

typedef VECTOR(Part *) Parts;

struct InputFile {
  const char *path;
  Archive *archive; // NULL for an object or a shared library
  Part **parts;     // one for each member, read on demand; or the file's only one
};

// One mention of a file. A file can be mentioned many times.
typedef struct {
  InputFile *file;
  Item *item;        // what names it, directly or through a script
  InputFile *beside; // for a -l that found a shared library: the archive of that name

  bool whole, as_needed;
  bool lazy; // an object between --start-lib and --end-lib
  bool from_script;
  bool in_group; // its item stands between --start-group and --end-group
} Input;

// Inputs that ld searches again and again: --start-group, or a script's GROUP.
typedef struct {
  size_t first, end;
} Group;

typedef struct Inputs {
  VECTOR(Input) list;
  VECTOR(Group) groups;    // in the order of their ends, so inner ones first
  Strings folders;         // -L, in order
  Strings undefined;       // -u and its kin
  Strings wrapped;         // --wrap
  bool resolves_backwards; // as lld and mold do: an archive serves what comes after it too
  const char *problem;     // the first file that is missing or of no use; the host linker would say so too
  Table files;             // identity -> InputFile
} Inputs;

// After the -L folders, libraries are looked for in the toolkit's (for a line that was nvcc's; else NULL) and
// in the compiler's own. Each is asked for only at need, since that runs a program.
Inputs *read_inputs(HostLine *line, const NvccLine *nvcc_line);

InputFile *open_input(Inputs *inputs, const char *path); // NULL unless an object, archive or shared library
Part *part_of(InputFile *file, size_t member);           // NULL for a member that is no object
Parts parts_with_modules(InputFile *file);
