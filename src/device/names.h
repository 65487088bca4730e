// What a symbol's name says about it: whether it belongs to registration, to the CUDA runtime, or to a C++
// construct such as a vtable or a function's static variable. The linker and the checker both judge by these
// rules.
#pragma once
#include <stdbool.h>

// A module with id "_1a2b_4_a_cu_3c4d" defines WRAPPER + id, and its constructor calls REGISTRAR + id.
#define REGISTRAR "__cudaRegisterLinkedBinary"
#define WRAPPER "__fatbinwrap"

// The module id in such a name, which may carry a symbol prefix; NULL for any other name.
const char *registrar_id(const char *name);
const char *wrapper_id(const char *name);
bool is_registration_symbol(const char *name);
const char *symbol_prefix_of(const char *registration_symbol); // "" for none

const char *module_source(const char *id); // the source's name as the id spells it: "a_cu"
bool is_device_runtime(const char *id);    // libcudadevrt's module

bool is_runtime_call(const char *name);       // an entry point of the CUDA runtime
bool is_variable_registrar(const char *name); // the call that ties a host shadow to a device variable
bool is_allocator(const char *name);          // operator new and delete, and the malloc family
bool is_type_information(const char *name);
bool is_vtable(const char *name);

// For a function's static variable or its guard: the mangled text from the function's name on; else NULL.
const char *local_static_scope(const char *name);
bool is_guard(const char *name);
