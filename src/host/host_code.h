// The host code and data of one library or program, laid out in one address space. It is read either from the
// linked file or from the objects that are about to be linked, and everything that is built on it (traces,
// the call graph, the binding rule) works alike on both. That is how the linker and the checker come to
// agree.
#pragma once
#include "host/binary.h"

typedef enum {
  AREA_CODE,
  AREA_CONSTANTS,
  AREA_TABLES, // constant, but with pointers in it
  AREA_DATA,
  AREA_GOT,
  AREA_PLT,
} AreaKind;

// A section.
typedef struct {
  uint64_t address, size;
  AreaKind kind;
  const char *name;
  Bytes bytes;
  bool must_decode; // it has references that no relocation shows, such as a call within the section
  bool repeatable;  // it belongs to an inline function or a template
  size_t object;    // the index of the object that it comes from
} Area;

typedef struct {
  const char *name;
  uint64_t address, size;
  uint8_t type, bind, visibility;
  bool defined;
  bool is_hook;  // a weak function that is not inline: it is there to be replaced
  size_t object; // the index of the object that defines it; 0 in a linked file
} HostSymbol;

typedef VECTOR(HostSymbol) HostSymbols;

// A relocation of an object, resolved.
typedef struct {
  uint64_t place, symbol;
  int32_t addend;
  FixupKind kind;
} Fixup;

typedef struct {
  const Processor *processor;
  VECTOR(Area) areas;     // by address
  Addresses area_starts;  // of each
  HostSymbols symbols;    // the global ones; in a linked file, by their index in .dynsym
  Addresses starts;       // of functions, sorted
  Addresses constructors; // the functions that run when the file is loaded

  // Of a linked file.
  const Binary *binary;
  Addresses stub_starts, stub_targets; // each PLT entry, and where it leads
  Symbols cuda_functions; // from .symtab: a static runtime's entry points, and cudasep's jumps to them

  // Of objects.
  VECTOR(Fixup) fixups;   // by place
  Addresses bounds;       // where each datum starts and ends, sorted
  HostSymbols local_data; // static variables
  uint64_t got;           // of a linked file: where _GLOBAL_OFFSET_TABLE_ is
} HostCode;

const Area *area_at(const HostCode *host, uint64_t address);       // or NULL
Bytes function_at(const HostCode *host, uint64_t address);         // the code from there to the next function
const char *identifier_at(const HostCode *host, uint64_t address); // a string that is one name, or NULL

// The undefined or thread-local symbol whose made-up address this is; NULL for a real address.
const HostSymbol *symbol_outside_areas(const HostCode *host, uint64_t address);

bool is_function(const HostSymbol *symbol);
bool is_variable(const HostCode *host,
                 const HostSymbol *symbol);    // writable data of the user's, defined or not
bool is_preemptible(const HostSymbol *symbol); // defined here, and yet the loader may choose another file's

AreaKind kind_of_section(const Section *section);

HostCode *read_linked_code(const Binary *binary);

// The static CUDA runtime is passed over, so its functions count as imports. NULL if no object is left.
HostCode *read_object_code(Objects objects);
