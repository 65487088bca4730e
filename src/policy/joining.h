// Joined files share images, which are put together when they are loaded. Each carries a record of its
// modules (runtime/joined/record.h). This file writes that record, and reads it for the link and for check.
#pragma once
#include "device/image.h"
#include "runtime/joined/optimized.h"

#define JOINED_SECTION ".cudasep.joined"
#define IMPORTING_SECTION                                                                                    \
  ".cudasep.importing"                   // the same record, in a private file that imports code with state
#define EXTRAS_SECTION ".cudasep.extras" // what its MemberExtras points to
#define OPTIMIZED_SECTION ".cudasep.optimized" // its OptimizedKernels
#define STORED_KEY_SECTION ".cudasep.stored"   // the StoredImage of runtime/marks.h
// With a device symbol's name after it: a host symbol that stands for it, so that the host linker keeps a
// library that only device code needs, and reports one that is missing.
#define DEVICE_MARK "__cudasep_device_"
#define LINKABLE_FUNCTION "cudasep_ptx"
// With a module's id after it: the constructor that makes the module call in.
#define CONSTRUCTOR_ALIAS "__cudasep_register"

typedef VECTOR(JoinedFile *) JoinedFiles;

typedef struct {
  const char *group;
  const char *private_name; // the soname of a file that is private; NULL for a joined one
  bool imports_state;
  const Image *image;
} JoinedContents;

// Fails for a module that the driver cannot link.
Bytes joined_record(const JoinedContents *contents);

// One for each joined device link in the file. Fails for a record of a later version.
JoinedFiles read_joined_files(const char *name, Bytes records);
JoinedFiles joined_files_in(const ElfFile *file);
bool is_joined(const ElfFile *file, const char *group); // with NULL, in any group

// The record by which the file takes part in a set, whether it is joined or only imports; or NULL.
const JoinedFile *member_record_of(const ElfFile *file);

// NULL if `record` is empty, or of a later version.
const OptimizedKernels *read_optimized(const char *name, Bytes record);
Module *module_of_optimized_kernels(const JoinedFile *file); // for one that has them; it has no `object`

// A stored image that was not requested is of the file's own modules.
typedef struct {
  bool exists, was_requested;
  uint64_t key;
} StoredKey;

StoredKey stored_key_of(const ElfFile *file);
bool stores_image_with(const ElfFile *file, uint64_t key);

// What would happen if the files, which are of one group, were loaded before the driver had started.
JoinedSet *join_files(JoinedFiles files);

// The modules of other files, in the file's image, that define the functions which its own modules call, and
// so on.
typedef VECTOR(const JoinedModule *) JoinedModules;
JoinedModules modules_reached_from(const JoinedFile *file);

// Who defines each device symbol; of several, the first.
typedef Table JoinedSuppliers;
JoinedSuppliers suppliers_among(JoinedFiles files);
const JoinedSymbol *supplier_of(const JoinedSuppliers *suppliers, const char *symbol);
Strings missing_symbols(const JoinedFile *file, const JoinedSuppliers *suppliers); // demangled
