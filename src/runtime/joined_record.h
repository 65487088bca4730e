// What a joined file says of its modules: enough to decide, with no look at their code, which modules go into
// an image. Joined files read it when they are loaded, and cudasep's programs with the same code.
// docs/formats.md gives the format.
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define JOINED_HEADING "cudasep joined 1"

enum {
  MODULE_HAS_STATE = 1,
  MODULE_CALLS_INDIRECTLY = 2,
  MODULE_TAKES_ADDRESSES = 4, // of device functions
  MODULE_IS_COPY = 8,         // imported code, which has no host side
};

enum {
  SYMBOL_DEFINED = 1, // otherwise the module needs it
  SYMBOL_WEAK = 2,
  SYMBOL_IS_STATE = 4,
  SYMBOL_MAY_REACH_STATE = 8,
  SYMBOL_HAS_HOST_SIDE = 16, // a kernel or a variable
};

typedef struct {
  const unsigned char *at, *end; // `at` is NULL once the bytes have run out
} RecordCursor;

typedef struct {
  unsigned flags;
  uint64_t hash;    // of the mangled name
  const char *name; // for messages
} JoinedSymbol;

typedef struct JoinedFile JoinedFile;

typedef struct JoinedModule {
  JoinedFile *file;
  const char *id, *source;
  uint64_t bytes_hash; // changes with every byte of the fat binary
  uint64_t code_hash;  // the same for two compiles of the same code
  unsigned flags;
  size_t symbol_count;
  RecordCursor symbols;
  struct JoinedModule *original; // itself, or the same module in an earlier file
  bool chosen;                   // for the next image
} JoinedModule;

typedef enum { JOINS, LACKS_SYMBOL, CLASHES, COMES_LATE } JoinVerdict;

struct JoinedFile {
  const char *name;
  const char *group; // it joins only files with the same one; "" for none
  JoinedModule *modules;
  size_t module_count;
  bool live; // its image has been used, and cannot change
  JoinVerdict verdict;
  const JoinedFile *other; // with which it clashes, or whose live state it needs
  const char *subject;     // the symbol or module that the verdict is about
  JoinedFile *next;        // in the order of loading
};

// FNV-1a
static inline uint64_t joined_hash(const char *name) {
  uint64_t hash = UINT64_C(0xcbf29ce484222325);
  while (*name) hash = (hash ^ (unsigned char)*name++) * UINT64_C(0x100000001b3);
  return hash;
}

static inline void *joined_allocate(size_t count, size_t size) {
  void *block = calloc(count + 1, size);
  if (!block) abort();
  return block;
}

static inline uint64_t next_number(RecordCursor *cursor, size_t width) {
  uint64_t number = 0;
  if (cursor->at && (size_t)(cursor->end - cursor->at) < width) cursor->at = NULL;
  if (!cursor->at) return 0;
  memcpy(&number, cursor->at, width);
  cursor->at += width;
  return number;
}

static inline const char *next_text(RecordCursor *cursor) {
  const unsigned char *start = cursor->at,
                      *nul = start ? memchr(start, 0, (size_t)(cursor->end - start)) : NULL;
  cursor->at = nul ? nul + 1 : NULL;
  return nul ? (const char *)start : "";
}

static inline JoinedSymbol next_symbol(RecordCursor *cursor) {
  JoinedSymbol symbol = {.flags = (unsigned)next_number(cursor, 1)};
  symbol.hash = next_number(cursor, 8);
  symbol.name = next_text(cursor);
  return symbol;
}

// False for a damaged record, or one of another version. `file->modules` is from malloc.
static inline bool read_joined_record(RecordCursor *cursor, JoinedFile *file) {
  if (strcmp(next_text(cursor), JOINED_HEADING) != 0) return false;
  file->group = next_text(cursor);
  size_t count = next_number(cursor, 4);
  if (!cursor->at || count > (size_t)(cursor->end - cursor->at)) return false;
  file->modules = joined_allocate(count, sizeof(JoinedModule));
  for (; cursor->at && file->module_count < count; file->module_count++) {
    JoinedModule *module = &file->modules[file->module_count];
    module->file = file;
    module->id = next_text(cursor);
    module->source = next_text(cursor);
    module->bytes_hash = next_number(cursor, 8);
    module->code_hash = next_number(cursor, 8);
    module->flags = (unsigned)next_number(cursor, 1);
    module->symbol_count = next_number(cursor, 4);
    module->symbols = *cursor;
    for (size_t i = 0; cursor->at && i < module->symbol_count; i++) next_symbol(cursor);
  }
  return cursor->at;
}
