// What `cudasep inspect` does with a file, short of printing.
#pragma once
#include "audit/code/built_file.h"
#include "audit/report/inventory.h"
#include "audit/report/output.h"

static inline BuiltFile inspect_bytes(Bytes bytes) {
  BuiltFile input = read_built_file("input", bytes);
  EACH_REF(inventory, take_inventories(units_of_file(&input))) {
    quoted(title_of(inventory->unit));
    EACH_REF(item, inventory->items) printable(item_as_json(item));
  }
  return input;
}
