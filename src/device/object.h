// A host object or shared library, and the device code in it. A module is the relocatable device code of one
// source that was compiled with -dc. It comes with a wrapper, a small record that points to its fat binary,
// and a constructor that calls its registrar. A device link joins modules into an image and defines their
// registrars.
#pragma once
#include "format/device_symbols.h"
#include "format/elf_file.h"
#include "format/fatbin.h"

#define RELOCATABLE_CODE_SECTION "__nv_relfatbin"
#define MODULE_ID_SECTION "__nv_module_id"
#define IMAGE_SECTION ".nv_fatbin"
#define WRAPPER_SECTION ".nvFatBinSegment"
// A sealed archive renames the first two, so that no later device link takes its code.
#define SEALED_CODE_SECTION ".cudasep.relfatbin"
#define SEALED_ID_SECTION ".cudasep.module_id"

// Copies of modules from other libraries, which an image holds and nothing registers.
#define COPIES_SECTION ".cudasep.copies"

enum { WRAPPER_SIZE = 24, WRAPPER_DATA_FIELD = 8 };

typedef struct Object Object;

typedef enum {
  UNIT_WHOLE,  // compiled without -dc; it registers by itself
  UNIT_MODULE, // compiled with -dc; it calls a device link's registrar
  UNIT_IMAGE,  // what a device link made
} UnitKind;

// A piece of device code: one fat binary.
typedef struct {
  UnitKind kind;
  const char *file;     // for messages
  const char *id;       // of a module; else ""
  bool sealed;          // it comes from a sealed archive
  const Object *object; // where a link found it; NULL in the audit
  Bytes fatbin;
  Codes codes;
  Digest digest; // use module_digest()
  Bytes summary; // of all its forms, once that has been asked for
  Bytes exposed; // use exposed_variables()
} Unit;

typedef Unit Module; // one of the kind UNIT_MODULE

typedef VECTOR(const Module *) Modules;

struct Object {
  const char *name;   // for messages: "a.o", "libx.a(a.o)"
  const ElfFile *elf; // NULL for LLVM bitcode
  Symbols symbols;    // .symtab of an object, .dynsym of a shared library
  Modules modules;  // those that another device link may take: no prefix, and no registrar beside them in an
                    // object
  Modules detached; // those whose host code was cut out of the object, so that they never call in
  Modules embedded; // use embedded_modules()
  Table *constants; // use is_declared_const()
  Strings registered; // ids of the modules whose registrars it defines, without those under a prefix
  bool has_device_code;
  bool only_a_device_link; // as nvcc -dlink writes it, not merged with other code
  bool opaque; // compiled for host link-time optimization: it has symbols, and no code or sections to read
};

typedef VECTOR(const Object *) Objects;

// A quick look at an object. False if it surely has no device code, and is no device link.
bool may_hold_device_code(Bytes bytes);

// Fails for a file that is damaged.
Object *read_object(const char *name, Bytes bytes);

void read_as_device_link(Object *object); // for a new one, which nothing in it shows to be one

bool imports_symbol(const Object *object, const char *name);
bool defines_symbol(const Object *object, const char *name);

bool is_shared_library(const Object *object);
// After nvcc -r, an object's first module has the code of all, and nvlink reads it so.
bool is_partly_linked(const Object *object);
const Module *new_module(const Object *object, const char *id, Bytes fatbin);
const Module *find_module(Modules modules, const char *id); // the first, or NULL

// Every module whose code a linked file carries, private ones too.
Modules embedded_modules(const Object *object);

// Of the code that a linked file imported, that with this bytes_hash(); or NULL.
const Module *copied_module(const Object *object, const char *id, uint64_t hash);

// The symbols of all of a module's architectures. False if its code cannot be read (-dlto alone).
bool read_module_symbols(const Module *module, DeviceSymbols *symbols);

DeviceSymbols
users_symbols(const Module *module); // the same; none of unreadable code, or of the device runtime
Table undefined_device_symbols(Modules modules); // in any of them, but for the device runtime

// The names of the symbols that the loader looks up for a linked file.
Table dynamically_bound(const Object *library);

Digest module_digest(const Module *module);          // of its fat binary
bool is_hash_of(const char *recorded, Bytes fatbin); // a digest_name(), or what an earlier release wrote
Digest module_identity(const Module *module);        // see device/identity.h

const char *library_name(const Object *library); // its soname, or else its file's base name
