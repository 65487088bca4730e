#include "audit/report/inventory.h"

#include "audit/report/output.h"
#include "device/names.h"
#include "device/summary.h"

static Inventory take_inventory(const Unit *unit) {
  Inventory inventory = {.unit = unit};
  DeviceSymbols symbols;
  inventory.readable = read_code_symbols(unit->file, unit->codes, ALL_FORMS, &symbols);
  Table seen = {0};
  EACH_REF(symbol, symbols)
    if (symbol->kind != DEVICE_SHARED && table_add(&seen, symbol->name, NULL))
      PUSH(inventory.items, (Item){*symbol, readable_device_name(symbol->name), false});
  return inventory;
}

Inventories take_inventories(Units units) {
  Inventories inventories = MAP_REF(Inventories, unit, units, take_inventory(unit));
  Table device_runtime = {0};
  EACH_REF(inventory, inventories)
    if (is_device_runtime(inventory->unit->id))
      EACH_REF(item, inventory->items) table_add(&device_runtime, item->symbol.name, NULL);
  EACH_REF(inventory, inventories)
    EACH_REF(item, inventory->items)
      item->listed = is_users_symbol(&item->symbol) && !table_has(&device_runtime, item->symbol.name);
  return inventories;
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
