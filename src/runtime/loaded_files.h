// Looks into the files that are loaded in this process, whatever their scopes. dlsym cannot do that without
// opening each, which would run its constructors early.
#pragma once
#include "runtime/carried.h"
#include <link.h>

typedef struct dl_phdr_info LoadedFile;

// NOLINTBEGIN(bugprone-macro-parentheses): a name
#define EACH_SEGMENT(segment, file)                                                                          \
  for (const Elf64_Phdr *segment = (file)->dlpi_phdr; segment < (file)->dlpi_phdr + (file)->dlpi_phnum;      \
       segment++)
// NOLINTEND(bugprone-macro-parentheses)

// An entry of the file's dynamic section: a number, or the table that it points to. 0 and NULL if there is
// none.
CARRIED uintptr_t dynamic_value(const LoadedFile *file, int64_t tag);
CARRIED const void *dynamic_table(const LoadedFile *file, int64_t tag);

CARRIED const char *name_of_file(const LoadedFile *file);
CARRIED const char *soname_of(const LoadedFile *file);            // or else its base name
CARRIED const char **libraries_needed_by(const LoadedFile *file); // and then NULL
CARRIED bool is_relocated(const LoadedFile *file);                // another thread may still be loading it
CARRIED bool lies_in_file(const LoadedFile *file, const void *address, size_t size, unsigned access);

// The file's own definition of a symbol that it exports, or NULL.
CARRIED void *exported_by(const LoadedFile *file, const char *name);

// The same as a symbol. A program's PLT entry counts too, if it gives a library's function its address.
CARRIED const Elf64_Sym *symbol_with_address(const LoadedFile *file, const char *name);

// Whether this text is part of a name that the file imports or exports.
CARRIED bool has_dynamic_string(const LoadedFile *file, const char *part);

// Each gives the next one, or NULL. `position` starts at 0.
CARRIED void *next_mark(const LoadedFile *file, size_t *position, unsigned *kind); // see runtime/marks.h
CARRIED void *next_signed_mark(const LoadedFile *file, const char *signature, size_t *position,
                               unsigned *kind);
CARRIED Elf64_Nhdr *next_note(const LoadedFile *file, size_t *position); // of cudasep's

// Also where the file is read-only. Does nothing if the system forbids that.
CARRIED void overwrite_in_file(const LoadedFile *file, void *place, const void *bytes, size_t size);
