#include "runtime/bound/outside_callers.h"

#include "runtime/relocations.h"
#include <string.h>

static bool takes_kernel_or_variable(const char *function) {
  static const char *const prefixes[] = {
      "cudaFunc",         "cudaGetFuncBySymbol",     "cudaGetKernel",       "cudaGetSymbol",
      "cudaGraphAdd",     "cudaGraphExecKernelNode", "cudaGraphKernelNode", "cudaLaunchCoop",
      "cudaLaunchKernel", "cudaMemcpyFromSymbol",    "cudaMemcpyToSymbol",  "cudaOccupancy"};
  for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
    if (!strncmp(function, prefixes[i], strlen(prefixes[i]))) return true;
  return false;
}

static bool imports_such_function(const LoadedFile *file, RelocationTable relocations) {
  const Elf64_Sym *symbols = dynamic_table(file, DT_SYMTAB);
  const char *names = dynamic_table(file, DT_STRTAB);
  for (const Elf64_Rela *relocation = relocations.first; relocation < relocations.end; relocation++) {
    const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocation->r_info)];
    if (symbol->st_shndx == SHN_UNDEF && names[symbol->st_name] == 'c' &&
        takes_kernel_or_variable(names + symbol->st_name))
      return true;
  }
  return false;
}

static int look_for_outside_caller(LoadedFile *file, size_t size, void *unused) {
  (void)size, (void)unused;
  return has_dynamic_string(file, "libcudart") && (imports_such_function(file, call_relocations(file)) ||
                                                   imports_such_function(file, data_relocations(file)));
}

bool has_outside_caller(void) {
  static bool was_found;
  if (!LOAD(was_found) && dl_iterate_phdr(look_for_outside_caller, NULL)) STORE(was_found, true);
  return LOAD(was_found);
}
