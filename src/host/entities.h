// The kernels and device variables that host code registers with the CUDA runtime. Host code stands for a
// kernel by the address of a host function, its stub, and for a variable by the address of a host variable,
// its shadow. Nothing but the registration call tells these from other functions and data.
#pragma once
#include "host/host_code.h"

typedef struct {
  uint64_t address; // of a kernel's stub or a variable's shadow
  const char *name; // on the device
  bool kernel;
  bool constant;          // a variable that was declared const
  uint64_t registered_in; // the function that registers it
  uint64_t registered_by; // the runtime's function
} Entity;

typedef VECTOR(Entity) Entities;

// By address. Adds to `registering` the constructors that lead to registration.
Entities find_entities(const HostCode *host, Addresses *registering);
const Entity *entity_at(Entities entities, uint64_t address); // or NULL
