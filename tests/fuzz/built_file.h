// What `cudasep inspect` does with a file, short of printing.
#pragma once
#include "audit/input.h"
#include "audit/inventory.h"
#include "audit/output.h"

static inline Input inspect_bytes(Bytes bytes) {
  Input input = read_input("input", bytes);
  EACH(part, input.parts)
    EACH(unit, part->code.units) {
      Inventory inventory = take_inventory(unit);
      quoted(title_of(unit));
      EACH(item, inventory.items) printable(item_as_json(item));
    }
  return input;
}
