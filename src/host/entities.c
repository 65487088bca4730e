#include "host/entities.h"

#include "format/offload.h"
#include "host/addresses.h"
#include "host/trace.h"

// Adds what `function` registers. __cudaRegisterFunction, __cudaRegisterVar and their kin all start with the
// arguments (handle, host address, name, name), so a call is known by that shape, even in a stripped file
// with a static runtime.
static void add_registered(Entities *entities, const HostCode *host, uint64_t function) {
  Trace trace = start_trace(host, function);
  for (Step step; take_step(&trace, &step);) {
    if (step.flow != FLOW_CALL && step.flow != FLOW_JUMP) continue;
    uint64_t address = address_argument(&trace, 1);
    const char *name = identifier_at(host, address_argument(&trace, 3));
    const Area *area = area_at(host, address);
    if (!name || !area || !address_argument(&trace, 2)) continue;
    bool kernel = area->kind == AREA_CODE || area->kind == AREA_PLT;
    if (kernel || !is_empty_tag(name))
      PUSH(*entities, (Entity){.address = address,
                               .name = name,
                               .kernel = kernel,
                               .constant = !kernel && area->kind != AREA_DATA,
                               .registered_in = function,
                               .registered_by = step.named});
  }
}

// A constructor that refers to a fat binary's wrapper is there for registration. Adds it and the functions
// that it names, since it may register through a callback. Returns false, and adds nothing, for any other
// constructor.
static bool add_registering_functions(Addresses *functions, const HostCode *host, uint64_t constructor) {
  size_t before = functions->count;
  bool registers = false;
  PUSH(*functions, constructor);
  Trace trace = start_trace(host, constructor);
  for (Step step; take_step(&trace, &step);) {
    const Area *area = step.named ? area_at(host, step.named) : NULL;
    registers |= area && same(area->name, WRAPPER_SECTION);
    // An object that lost its local symbols does not say where such a function starts.
    bool is_start = has_address(host->starts, step.named) || (!host->binary && step.flow == FLOW_NEXT);
    if (area && area->kind == AREA_CODE && step.flow != FLOW_BRANCH && is_start) PUSH(*functions, step.named);
  }
  if (!registers) functions->count = before;
  return registers;
}

// clang's own link registers in a loop over this table.
static void add_offload_entries(Entities *entities, const HostCode *host) {
  const Section *table = offload_table(host->binary->elf);
  EACH_REF(entry, read_offload_entries(table)) {
    uint64_t address = pointer_at(host->binary, table->header.sh_addr + entry->address_at);
    const char *name = identifier_at(host, pointer_at(host->binary, table->header.sh_addr + entry->name_at));
    const Area *area = area_at(host, address);
    if (name && area)
      PUSH(*entities, (Entity){.address = address,
                               .name = name,
                               .kernel = !entry->size,
                               .constant = entry->size && area->kind != AREA_DATA});
  }
}

Entities find_entities(const HostCode *host, Addresses *registering) {
  Addresses functions = {0};
  if (!host->binary || section_named(host->binary->elf, WRAPPER_SECTION))
    EACH(constructor, host->constructors)
      if (add_registering_functions(&functions, host, constructor)) PUSH(*registering, constructor);
  sort_addresses(&functions);
  Entities entities = {0};
  EACH(function, functions) add_registered(&entities, host, function);
  if (host->binary) add_offload_entries(&entities, host);
  SORT(entities, by_address);
  return entities;
}

const Entity *entity_at(Entities entities, uint64_t address) {
  if (!entities.count) return NULL;
  return bsearch(&(Entity){.address = address}, entities.items, entities.count, sizeof(Entity), by_address);
}
