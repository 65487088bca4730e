#include "audit/code/entities.h"

#include "audit/code/addresses.h"
#include "device/object.h"
#include <stdlib.h>

// Every registration call reads (handle, host address, name, name, ...).
static void add_registered(Entities *entities, const HostCode *host, uint64_t function) {
  Trace trace = start_trace(host, function);
  for (Step step; take_step(&trace, &step);) {
    if (step.flow != FLOW_CALL && step.flow != FLOW_JUMP) continue;
    uint64_t address = address_argument(&trace, 1);
    const char *name = identifier_at(host->binary, address_argument(&trace, 3));
    const Section *section = section_at(host->binary, address);
    if (!name || !section || !address_argument(&trace, 2)) continue;
    bool kernel = section->header.sh_flags & SHF_EXECINSTR;
    if (kernel || !is_empty_tag(name)) PUSH(*entities, (Entity){address, name, kernel, step.named});
  }
}

// A constructor that names a wrapper registers by itself, or through a function that it names.
static void add_registering_functions(Addresses *functions, const HostCode *host, uint64_t constructor,
                                      const Section *wrappers) {
  size_t before = functions->count;
  bool registers = false;
  PUSH(*functions, constructor);
  Trace trace = start_trace(host, constructor);
  for (Step step; take_step(&trace, &step);) {
    registers |= step.named - wrappers->header.sh_addr < wrappers->header.sh_size;
    if (step.flow != FLOW_BRANCH && has_address(host->starts, step.named)) PUSH(*functions, step.named);
  }
  if (!registers) functions->count = before;
}

static int compare_entities(const void *a, const void *b) {
  uint64_t x = ((const Entity *)a)->address, y = ((const Entity *)b)->address;
  return (x > y) - (x < y);
}

Entities find_entities(const HostCode *host) {
  const Section *wrappers = section_named(host->binary->elf, WRAPPER_SECTION);
  if (!wrappers) return (Entities){0};
  Addresses constructors = {0}, functions = {0};
  EACH(section, host->binary->elf->sections)
    for (size_t at = 0; section->header.sh_type == SHT_INIT_ARRAY && at < section->bytes.size; at += 8)
      PUSH(constructors, pointer_at(host->binary, section->header.sh_addr + at));
  sort_addresses(&constructors);
  EACH(constructor, constructors) add_registering_functions(&functions, host, *constructor, wrappers);
  sort_addresses(&functions);
  Entities entities = {0};
  EACH(function, functions) add_registered(&entities, host, *function);
  if (entities.count) qsort(entities.items, entities.count, sizeof(Entity), compare_entities);
  return entities;
}

const Entity *entity_at(Entities entities, uint64_t address) {
  if (!entities.count) return NULL;
  return bsearch(&(Entity){.address = address}, entities.items, entities.count, sizeof(Entity),
                 compare_entities);
}
