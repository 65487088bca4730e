// The kernels and variables that a linked file registers, and the host addresses that stand for them.
#pragma once
#include "audit/code/trace.h"

typedef struct {
  uint64_t address; // of a kernel's stub or a variable's shadow
  const char *name; // on the device
  bool kernel;
  uint64_t registered_by; // the runtime's function
} Entity;

typedef VECTOR(Entity) Entities;

Entities find_entities(const HostCode *host);                 // by address
const Entity *entity_at(Entities entities, uint64_t address); // or NULL
