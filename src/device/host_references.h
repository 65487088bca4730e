// The compiler lists, beside each module, the kernels and variables that its host code names. nvlink leaves
// out of an image those that no list names and no device code uses. An entry is a shell pattern.
#pragma once
#include "device/object.h"

#define HOST_REFERENCES ".nvHR" // how the names of the lists' sections start

bool lists_host_references(const Module *module);
Strings host_references(const Module *module);                     // to external symbols
Strings all_host_references(Modules modules);                      // the same, each once
Strings local_variable_references(const Module *module);           // to static ones
bool is_launched_by_host(const ElfFile *file, const char *kernel); // in an object or a linked file
const char *host_reference_section(DeviceSymbolKind kind);         // for an external symbol of that kind
bool is_referenced(Strings patterns, const char *symbol);
