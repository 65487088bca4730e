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
  Item *item; // what names it, directly or through a script; NULL if it is not on the line
  InputFile
      *beside;    // for a -l that found a shared library: the archive of that name
  unsigned group; // the outermost --start-group or GROUP; 0 for none
  bool whole, as_needed;
  bool lazy; // an object between --start-lib and --end-lib
  bool from_script;
} Input;

typedef struct Inputs {
  VECTOR(Input) list;
  Strings folders;         // -L, in order
  Strings undefined;       // -u and its kin
  Strings wrapped;         // --wrap
  bool resolves_backwards; // as lld and mold do: an archive serves what comes after it too
  const char *problem;     // the first file that is missing or of no use; the host linker would say so too
  Table files;             // identity -> InputFile
} Inputs;

// Where libraries are looked for after the -L folders. Each is asked only at need, since it runs a program.
typedef struct {
  const NvccLine *toolkit; // the toolkit's folders, by these flags; NULL for none
  bool driver;             // those that the line's compiler knows
} MoreFolders;

Inputs *read_inputs(HostLine *line, MoreFolders more);

InputFile *open_input(Inputs *inputs, const char *path); // NULL unless an object, archive or shared library
Part *part_of(InputFile *file, size_t member);           // NULL for a member that is no object
Parts parts_with_modules(InputFile *file);
