// Decides which definition of a host symbol a library is to use. A library's constructor and `cudasep check`
// both ask here.
//
// A *holding* is a module, kernel or device variable that a file holds. Two files with a holding in common
// are *rivals* for it. The link lists the library's holdings, and the host symbols that *lead to* each, in a
// record. A listed symbol is *repointed* to the library's own definition if the loader has resolved it into a
// rival for what it leads to. Otherwise the loader's choice stands, as it does under nvcc.
#pragma once
#include "runtime/carried.h"
#include "runtime/private/name_table.h"
#include <stdbool.h>

#define RIVALS_SECTION ".cudasep.rivals"

enum {
  // Writable host data. If a program has a copy relocation for it, that copy is the process's only one, and
  // is never replaced.
  LISTED_STATE = 1 << 0,
  LISTED_INLINE = 1 << 1,         // every file's copy of it is the same code, or the same table
  LISTED_ASKED = 1 << 2,          // the user wants it private, with a rival or without
  LISTED_LEADS_TO_ASKED = 1 << 3, // it leads to a symbol that the user wants private
  LISTED_NEEDS_RUNTIME = 1 << 4,  // it must run with the library's own copy of the CUDA runtime
  LISTED_STUB = 1 << 5,           // of a kernel
  LISTED_HEADER_ONLY = 1 << 6,    // a stub or shadow for which another file's will do
};

enum { HOLDING_HAS_PLAIN_NAME = 1 }; // such as "scale", which any string literal might equal

// The record holds a graph (policy/leads.h): a symbol leads to a holding if a path runs from the holding's
// node to the symbol's. The tables follow the header in this order. In each name table, a slot's value is a
// node.
typedef struct {
  uint32_t version, size;               // 1, and the bytes of the whole record
  uint64_t group;                       // the hash of the name of a joined group; else 0
  uint32_t symbol_slots, holding_slots; // two tables of NameSlot
  uint32_t node_count, edge_count;      // uint32_t first_edge[node_count + 1], and then the edges' other ends
} RivalRecord;

static inline NameTable listed_symbols_of(const RivalRecord *record) {
  return (NameTable){(const NameSlot *)(record + 1), record->symbol_slots};
}

static inline NameTable holdings_of(const RivalRecord *record) {
  return (NameTable){(const NameSlot *)(record + 1) + record->symbol_slots, record->holding_slots};
}

static inline const uint32_t *first_edges_of(const RivalRecord *record) {
  return (const uint32_t *)(holdings_of(record).slots + record->holding_slots);
}

// A module's id starts with a hash of its source's path. The rest is the same for a copy in another folder.
enum { MODULE_PATH_HASH_LENGTH = 9 };

typedef enum {
  NOT_EXPORTED,
  EXPORTED,
  EXPORTED_WEAKLY,
  // A program's PLT entry or copy for another file's symbol, which gives that symbol its address.
  EXPORTED_AS_STAND_IN,
} Export;

typedef struct {
  const char *start;
  size_t size;
} Span;

typedef struct {
  Span constants; // the read-only segment that has the file's strings
  Span names;     // of its dynamic symbols and libraries, which may lie in that segment
} FileText;

// The files of a process, numbered in the order of loading, and the answers so far.
typedef struct {
  void *files;
  size_t file_count;
  bool has_program;                                                              // as file 0
  const RivalRecord *(*next_record)(void *files, size_t file, size_t *position); // `position` starts at 0
  Export (*export_of)(void *files, size_t file, const char *name);
  FileText (*text_of)(void *files, size_t file);
  struct Contest *contests;
} Referee;

// The file whose definition of `name` is to be used by `user`, which has `record`. `winner` is the loader's
// choice.
CARRIED size_t rightful_file(Referee *referee, const RivalRecord *record, size_t user, const char *name,
                             size_t winner);

CARRIED void forget_contests(Referee *referee); // frees them, as is needed once a file has been closed
