// The kernels and variables of a unit, which is any one fat binary of a file. Each is listed once, whichever
// architectures have it.
#pragma once
#include "device/units.h"

typedef struct {
  DeviceSymbol symbol;
  const char *readable;
  bool listed; // a kernel or variable, and not the toolchain's or the device runtime's
} Item;

typedef struct {
  const Unit *unit;
  VECTOR(Item) items; // device functions and undefined symbols too
  bool readable;      // some of its code could be read
} Inventory;

typedef VECTOR(Inventory) Inventories;

Inventories take_inventories(Units units);
const char *kind_of(const DeviceSymbol *symbol); // "kernel", "function", "variable" or "constant"
const char *title_of(const Unit *unit);          // "module a_cu", "linked image" or "code"
const char *item_as_json(const Item *item);      // its fields, without the braces
