#include "link/device_needs.h"

#include "base/memory.h"

typedef struct {
  Table defined;
  Strings referred;
} Needs;

static void add_symbols(Needs *needs, DeviceSymbols symbols) {
  EACH(symbol, symbols) {
    if (!symbol->defined)
      PUSH(needs->referred, symbol->name);
    else if (symbol->external)
      table_add(&needs->defined, symbol->name, NULL);
  }
}

// With code that cannot be read, any member may be needed. nvlink leaves out what is not.
static Offers all_on_line(Offers offers) {
  Offers on_line = {0};
  EACH(offer, offers)
    if (!offer->off_line) PUSH(on_line, *offer);
  return on_line.count ? on_line : offers;
}

Offers offers_needed_by(Modules modules, Offers offers) {
  Offers needed = {0};
  if (!offers.count) return needed;
  Needs needs = {0};
  EACH(module, modules) {
    DeviceSymbols symbols = {0};
    if (!read_module_symbols(*module, &symbols)) return all_on_line(offers);
    add_symbols(&needs, symbols);
  }
  bool lacks_something = false;
  EACH(name, needs.referred) lacks_something |= !table_has(&needs.defined, *name);
  if (!lacks_something) return needed;

  Table providers = {0}; // name -> Offer
  DeviceSymbols *offered = allocate(offers.count, sizeof *offered);
  EACH(offer, offers) {
    DeviceSymbols *symbols = &offered[offer - offers.items];
    if (!read_module_symbols(offer->module, symbols)) return all_on_line(offers);
    EACH(symbol, *symbols)
      if (symbol->defined && symbol->external) table_add(&providers, symbol->name, offer);
  }
  for (size_t i = 0; i < needs.referred.count; i++) {
    const char *name = needs.referred.items[i];
    const Offer *offer = table_has(&needs.defined, name) ? NULL : table_get(&providers, name);
    if (!offer) continue;
    PUSH(needed, *offer);
    add_symbols(&needs, offered[offer - offers.items]);
  }
  return needed;
}
