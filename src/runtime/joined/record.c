#include "runtime/joined/record.h"

#include <string.h>

static uint64_t next_number(RecordCursor *cursor, size_t width) {
  uint64_t number = 0;
  if (cursor->at && (size_t)(cursor->end - cursor->at) < width) cursor->at = NULL;
  if (!cursor->at) return 0;
  memcpy(&number, cursor->at, width);
  cursor->at += width;
  return number;
}

// Each item takes a byte at least, so a larger count means damage.
static size_t next_count(RecordCursor *cursor) {
  size_t count = next_number(cursor, 4);
  if (cursor->at && count <= (size_t)(cursor->end - cursor->at)) return count;
  cursor->at = NULL;
  return 0;
}

static const char *next_text(RecordCursor *cursor) {
  const unsigned char *start = cursor->at;
  const unsigned char *nul = start ? memchr(start, 0, (size_t)(cursor->end - start)) : NULL;
  cursor->at = nul ? nul + 1 : NULL;
  return nul ? (const char *)start : "";
}

static void read_module(RecordCursor *cursor, JoinedModule *module) {
  module->origin = "";
  module->id = next_text(cursor);
  module->source = next_text(cursor);
  module->bytes_hash = next_number(cursor, 8);
  module->code_hash = next_number(cursor, 8);
  module->flags = (unsigned)next_number(cursor, 1);
  module->symbol_count = next_count(cursor);
  module->symbols = carried_allocate(module->symbol_count, sizeof(JoinedSymbol));
  EACH_SYMBOL(symbol, module) {
    symbol->module = module;
    symbol->flags = (unsigned)next_number(cursor, 1);
    symbol->hash = next_number(cursor, 8);
    symbol->name = next_text(cursor);
  }
}

static void read_details(RecordCursor *cursor, JoinedModule *module) {
  module->origin = next_text(cursor);
  for (int i = 0; i < 2; i++) module->identity[i] = next_number(cursor, 8);
  for (int i = 0; i < 2; i++) module->digest[i] = next_number(cursor, 8);
  EACH_SYMBOL(symbol, module) symbol->code = next_number(cursor, 8);
  module->variable_count = next_count(cursor);
  module->variables = carried_allocate(module->variable_count, sizeof(JoinedVariable));
  EACH_VARIABLE(variable, module) {
    variable->module = module;
    variable->flags = (unsigned)next_number(cursor, 1);
    variable->size = next_number(cursor, 8);
    variable->name = next_text(cursor);
  }
}

bool read_joined_record(RecordCursor *cursor, JoinedFile *file) {
  if (strcmp(next_text(cursor), JOINED_HEADING) != 0) return false;
  file->group = next_text(cursor);
  file->module_count = next_count(cursor);
  file->modules =
      carried_allocate(file->module_count + 1, sizeof(JoinedModule)); // one spare: the pointer list
  EACH_MODULE(module, file) {
    module->file = file;
    read_module(cursor, module);
    file->flags |= module->flags;
  }
  RecordCursor ahead = *cursor;
  file->has_details = strcmp(next_text(&ahead), DETAILS_HEADING) == 0;
  if (!file->has_details) return cursor->at;
  *cursor = ahead;
  file->imports_state = next_number(cursor, 1);
  file->is_private = next_number(cursor, 1);
  EACH_MODULE(module, file) read_details(cursor, module);
  return cursor->at;
}

bool next_pointer_list(const unsigned char **names, JoinedVariable *list) {
  if (!*names || !**names) return false;
  *list = (JoinedVariable){.name = (const char *)*names};
  *names += strlen(list->name) + 1;
  memcpy(&list->size, *names, sizeof list->size);
  *names += sizeof list->size;
  return true;
}
