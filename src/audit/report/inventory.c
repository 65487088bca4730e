#include "audit/report/inventory.h"

#include "audit/code/pages.h"
#include "audit/report/output.h"
#include "base/memory.h"
#include "base/table.h"
#include "base/text.h"
#include "device/names.h"
#include "format/demangle.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Writes each symbol as three flag bytes and its name, so that the unpacked code can be freed.
static bool write_symbols(FILE *stream, const Unit *unit, const Code *code) {
  void *mark = mark_memory();
  Bytes plain = unpack_code(unit->file, code);
  DeviceSymbols symbols = plain.size ? read_device_symbols(unit->file, plain) : (DeviceSymbols){0};
  EACH(symbol, symbols)
    fprintf(stream, "%d%d%d%s%c", symbol->kind, symbol->defined, symbol->external, symbol->name, 0);
  release_since(mark);
  forget_pages(code->stored);
  return plain.size;
}

typedef struct {
  FILE *stream;
  char *text;
  size_t size;
} Buffer;

static void close_buffer(void *resource) {
  Buffer *buffer = resource;
  fclose(buffer->stream);
  free(buffer->text);
}

Inventory take_inventory(const Unit *unit) {
  Inventory inventory = {.unit = unit};
  Buffer *buffer = NEW(Buffer);
  if (!(buffer->stream = open_memstream(&buffer->text, &buffer->size))) fail("out of memory");
  release_later(close_buffer, buffer);
  EACH(code, unit->codes)
    if (code->kind == CODE_CUBIN) inventory.readable |= write_symbols(buffer->stream, unit, code);
  bool has_cubin = inventory.readable;
  EACH(code, unit->codes)
    if (!has_cubin) inventory.readable |= write_symbols(buffer->stream, unit, code);
  fflush(buffer->stream);
  Table seen = {0};
  for (const char *at = buffer->text; at < buffer->text + buffer->size; at += strlen(at) + 1)
    if (table_add(&seen, at + 3, NULL))
      PUSH(inventory.items,
           (Item){{at + 3, (DeviceSymbolKind)(at[0] - '0'), at[1] == '1', at[2] == '1'}, at + 3, false});
  return inventory;
}

// In relocatable code a static name gets a prefix: __nv_static_LENGTH_ID_NAME.
static const char *without_static_prefix(const char *name) {
  const char *digits = after(name, "__nv_static_");
  char *id = NULL;
  size_t length = digits ? strtoul(digits, &id, 10) : 0;
  return length && length < strlen(id) && length + 2 < strlen(id) ? id + length + 2 : name;
}

void complete_inventories(Inventories inventories) {
  Strings names = {0};
  Table device_runtime = {0};
  EACH(inventory, inventories)
    EACH(item, inventory->items) {
      PUSH(names, without_static_prefix(item->symbol.name));
      if (is_device_runtime(inventory->unit->id)) table_add(&device_runtime, item->symbol.name, NULL);
    }
  names = demangle_all(names);
  size_t next = 0;
  EACH(inventory, inventories)
    EACH(item, inventory->items) {
      item->readable = names.items[next++];
      item->listed = is_users_symbol(&item->symbol) && !table_has(&device_runtime, item->symbol.name);
    }
}

const char *kind_of(const DeviceSymbol *symbol) {
  static const char *const names[] = {[DEVICE_KERNEL] = "kernel",
                                      [DEVICE_FUNCTION] = "function",
                                      [DEVICE_VARIABLE] = "variable",
                                      [DEVICE_CONSTANT] = "constant"};
  return names[symbol->kind];
}

const char *title_of(const Unit *unit) {
  if (unit->kind == UNIT_MODULE)
    return format("%smodule %s", unit->sealed ? "sealed " : "", module_source(unit->id));
  return unit->kind == UNIT_IMAGE ? "linked image" : "code";
}

const char *item_as_json(const Item *item) {
  return format("\"name\": %s, \"mangled\": %s, \"kind\": \"%s\"", quoted(item->readable),
                quoted(item->symbol.name), kind_of(&item->symbol));
}
