#include "host/host_code.h"

#include "host/addresses.h"

enum { LONGEST_NAME = 1 << 16 };

const Area *area_at(const HostCode *host, uint64_t address) {
  size_t rank = rank_of(host->area_starts, address);
  const Area *area = rank ? &host->areas.items[rank - 1] : NULL;
  return area && address - area->address < area->size ? area : NULL;
}

static Bytes bytes_in_area(const Area *area, uint64_t address) {
  return area ? bytes_from(area->bytes, address - area->address) : (Bytes){0};
}

Bytes function_at(const HostCode *host, uint64_t address) {
  const Area *area = area_at(host, address);
  Bytes code =
      area && (area->kind == AREA_CODE || area->kind == AREA_PLT) ? bytes_in_area(area, address) : (Bytes){0};
  size_t next = rank_of(host->starts, address);
  if (next < host->starts.count && host->starts.items[next] - address < code.size)
    code.size = host->starts.items[next] - address;
  return code;
}

const char *identifier_at(const HostCode *host, uint64_t address) {
  Bytes bytes = bytes_in_area(area_at(host, address), address);
  for (size_t i = 0; i < bytes.size && i < LONGEST_NAME; i++) {
    unsigned char c = bytes.data[i];
    if (!c && i) return (const char *)bytes.data;
    if (!isalnum(c) && c != '_' && c != '$' && c < 0x80) break;
  }
  return NULL;
}

const HostSymbol *symbol_outside_areas(const HostCode *host, uint64_t address) {
  uint64_t index = (address - MADE_UP) >> MADE_UP_SPACING;
  return index < host->symbols.count ? &host->symbols.items[index] : NULL;
}

bool is_function(const HostSymbol *symbol) {
  return symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC;
}

bool is_variable(const HostCode *host, const HostSymbol *symbol) {
  const char *name = symbol->name;
  if (is_function(symbol) || is_vtable(name) || is_type_information(name) || is_registration_symbol(name) ||
      starts_with(name, "DW.ref.") || is_reference_list(name))
    return false;
  if (!symbol->defined || symbol->type == STT_TLS) return !is_runtime_call(name);
  const Area *area = area_at(host, symbol->address);
  // A label such as __bss_start has no size, and is no variable.
  return area && area->kind == AREA_DATA && symbol->size;
}

bool is_preemptible(const HostSymbol *symbol) {
  return symbol->defined && symbol->bind != STB_LOCAL && symbol->visibility == STV_DEFAULT;
}

AreaKind kind_of_section(const Section *section) {
  uint64_t flags = section->header.sh_flags;
  if (flags & SHF_EXECINSTR) return starts_with(section->name, ".plt") ? AREA_PLT : AREA_CODE;
  if (!(flags & SHF_WRITE)) return AREA_CONSTANTS;
  return starts_with(section->name, ".got")           ? AREA_GOT
         : starts_with(section->name, ".data.rel.ro") ? AREA_TABLES
                                                      : AREA_DATA;
}
