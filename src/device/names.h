// What a symbol's name says about it: whether it belongs to registration, to the CUDA runtime, or to a C++
// construct such as a vtable or a function's static variable. The linker and the checker both judge by these
// rules.
#pragma once
#include "base/base.h"
#include "cuda/runtime_names.h"

// A module with id "_1a2b_4_a_cu_3c4d" defines WRAPPER + id, and its constructor calls REGISTRAR + id.
#define REGISTRAR "__cudaRegisterLinkedBinary"
#define WRAPPER "__fatbinwrap"

// The module id in such a name, which may carry a symbol prefix; NULL for any other name.
const char *registrar_id(const char *name);
const char *wrapper_id(const char *name);
const char *registrar_of(const char *id);
bool is_registration_symbol(const char *name);

bool is_cudaseps(const char *name); // a symbol that cudasep makes

// The *takeover hook* of a module: a library's registrar hands its call to the function of this name, if
// another file defines one (link/rewrite/takeover.c). The name holds a hash of `linked`, all of the library's
// modules, so only a file that has them all can take the library over.
#define TAKEOVER "__cudasep_takeover1_"
const char *takeover_prefix(Strings linked); // a module's id follows it
const char *takeover_id(const char *name);   // or NULL

bool is_module_id(const char *text);       // of the strings in the section of ids
const char *module_source(const char *id); // the source's name as the id spells it: "a_cu"
bool is_device_runtime(const char *id);    // libcudadevrt's module

bool is_allocator(const char *name);      // operator new and delete, and the malloc family
bool is_reference_list(const char *name); // one of the arrays of device/host_references.h
bool is_type_information(const char *name);
bool is_vtable(const char *name);

// For a function's static variable or its guard: the mangled text from the function's name on; else NULL.
const char *local_static_scope(const char *name);
Strings possible_owners(const char *name); // the names that such a variable's function may have

// For a variable with a dynamic initializer, the C++ ABI adds a *guard variable* (_ZGV...), which records
// that the initializer has run.
bool is_guard(const char *name);
const char *guard_partner(const char *name); // a variable's guard, or a guard's variable

// The rest are for the names of device symbols.
const char *without_static_prefix(const char *name);
const char *readable_device_name(const char *name);
bool is_toolchain_symbol(const char *name);    // the compiler or nvlink made it
bool is_empty_tag(const char *name);           // a variable of Thrust or libcu++ that holds no state
bool is_fixed_device_data(const char *name);   // either of those, a vtable, or a known table
bool is_supplied_by_toolkit(const char *name); // if undefined: by nvlink, the driver or the device runtime

bool is_from_nvidia(const char *path); // a library of the toolkit or the driver, by its name
