#include "audit/code/twin_kernels.h"

#include "audit/code/pages.h"
#include "base/memory.h"
#include "base/table.h"
#include "base/text.h"

enum { MOST_FORMS = 24, READING_LIMIT = 256 << 20 };

typedef struct {
  uint64_t forms[MOST_FORMS]; // hashes of the other file's code; 0 where free
  bool matched, differs;
} Kernel;

// `form` is 0 for a kernel that may use a variable.
typedef void Visit(Kernel *kernel, uint64_t form);

static void remember(Kernel *kernel, uint64_t form) {
  size_t i = 0;
  while (i < MOST_FORMS - 1 && kernel->forms[i] && kernel->forms[i] != form) i++;
  kernel->forms[i] = form;
  kernel->differs |= !form;
}

static void compare(Kernel *kernel, uint64_t form) {
  bool known = false;
  for (size_t i = 0; i < MOST_FORMS; i++) known |= form && kernel->forms[i] == form;
  *(known ? &kernel->matched : &kernel->differs) = true;
}

// Without -dc, a kernel's section holds all that it calls.
static void visit_cubin(const Unit *unit, const Code *code, const Table *kernels, Visit *visit) {
  const ElfFile *cubin = read_elf(unit->file, unpack_code(unit->file, code));
  DeviceSymbols symbols = read_device_symbols(unit->file, cubin->bytes);
  bool stateless = true;
  EACH(symbol, symbols) stateless &= symbol->kind == DEVICE_KERNEL || !is_users_symbol(symbol);
  EACH(section, cubin->sections) {
    Kernel *kernel =
        starts_with(section->name, ".text.") ? table_get(kernels, after(section->name, ".text.")) : NULL;
    if (kernel) visit(kernel, stateless ? bytes_hash(section->bytes) + code->arch.number : 0);
  }
}

// False if there is too much to read.
static bool visit_kernels(const Binary *binary, const Table *kernels, Visit *visit) {
  uint64_t total = 0;
  EACH(unit, binary->code.units)
    EACH(code, unit->codes)
      if (code->kind == CODE_CUBIN && unit->kind == UNIT_WHOLE &&
          (code->size > UNPACKING_LIMIT || (total += code->size) > READING_LIMIT))
        return false;
  EACH(unit, binary->code.units)
    EACH(code, unit->codes) {
      if (unit->kind != UNIT_WHOLE || code->kind != CODE_CUBIN || code->packing == PACKED_UNKNOWN) continue;
      void *mark = mark_memory();
      visit_cubin(unit, code, kernels, visit);
      release_since(mark);
      forget_pages(binary->elf->bytes);
    }
  return true;
}

bool *find_twin_kernels(const Binary *binary, Entities entities, const Binary *other) {
  Table kernels = {0};
  EACH(entity, entities) table_add(&kernels, entity->name, NEW(Kernel));
  bool *twins = allocate(entities.count, sizeof *twins);
  if (!visit_kernels(other, &kernels, remember) || !visit_kernels(binary, &kernels, compare)) return twins;
  for (size_t i = 0; i < entities.count; i++) {
    const Kernel *kernel = table_get(&kernels, entities.items[i].name);
    twins[i] = kernel->matched && !kernel->differs;
  }
  return twins;
}
