#include "format/device_symbols.h"

#include "base/text.h"
#include "format/elf_file.h"
#include "format/file_kind.h"
#include <ctype.h>
#include <string.h>

enum { STT_CUDA_OBJECT = 13, STO_CUDA_ENTRY = 0x10, STO_CUDA_SPACE = 0xe0, STO_CUDA_SHARED = 0x40 };

static DeviceSymbols read_cubin_symbols(const char *name, Bytes code) {
  const ElfFile *file = read_elf(name, code);
  Symbols symbols = read_symbols(file, SHT_SYMTAB);
  DeviceSymbols found = {0};
  for (size_t i = 1; i < symbols.count; i++) {
    const Symbol *symbol = &symbols.items[i];
    const char *section = file->sections.items[symbol->section].name;
    uint64_t other = little_endian(section_of_type(file, SHT_SYMTAB)->bytes,
                                   i * sizeof(Elf64_Sym) + offsetof(Elf64_Sym, st_other), 1);
    DeviceSymbolKind kind;
    if (symbol->type == STT_FUNC)
      kind = other & STO_CUDA_ENTRY ? DEVICE_KERNEL : DEVICE_FUNCTION;
    else if ((symbol->type == STT_OBJECT || symbol->type == STT_CUDA_OBJECT) &&
             (other & STO_CUDA_SPACE) != STO_CUDA_SHARED && !starts_with(section, ".nv.shared"))
      kind = starts_with(section, ".nv.constant") ? DEVICE_CONSTANT : DEVICE_VARIABLE;
    else
      continue;
    PUSH(found, (DeviceSymbol){symbol->name, kind, symbol->defined, symbol->bind != STB_LOCAL});
  }
  return found;
}

static bool is_name_character(char c) { return isalnum((unsigned char)c) || c == '_' || c == '$'; }

// Skips directives, numbers and bracketed return values, as in ".align 4 .b8 x" and "(.param .b32 r) f".
static const char *declared_name(const char *at) {
  for (int depth = 0; *at && *at != '\n' && *at != ';'; at++) {
    depth += (*at == '(') - (*at == ')');
    if (depth || !is_name_character(*at)) continue;
    size_t length = 0;
    while (is_name_character(at[length])) length++;
    if (at[-1] != '.' && !isdigit((unsigned char)*at)) return copy_text(at, length);
    at += length - 1;
  }
  return NULL;
}

// Takes `directive` and the blanks after it off the front of `*at`, if it is there.
static bool take(const char **at, const char *directive) {
  const char *rest = after(*at, directive);
  if (!rest || is_name_character(*rest)) return false;
  *at = rest + strspn(rest, " \t");
  return true;
}

static DeviceSymbols read_ptx_symbols(const char *text) {
  DeviceSymbols found = {0};
  for (const char *at = text; *at; at = strchrnul(at, '\n')) {
    at += strspn(at, " \t\r\n");
    DeviceSymbol symbol = {.defined = !take(&at, ".extern")};
    symbol.external = !symbol.defined || take(&at, ".visible") || take(&at, ".weak") || take(&at, ".common");
    if (take(&at, ".entry"))
      symbol.kind = DEVICE_KERNEL;
    else if (take(&at, ".func"))
      symbol.kind = DEVICE_FUNCTION;
    else if (take(&at, ".global"))
      symbol.kind = DEVICE_VARIABLE;
    else if (take(&at, ".const"))
      symbol.kind = DEVICE_CONSTANT;
    else
      continue;
    if ((symbol.name = declared_name(at))) PUSH(found, symbol);
  }
  return found;
}

DeviceSymbols read_device_symbols(const char *name, Bytes code) {
  return file_kind(code) == KIND_CUBIN ? read_cubin_symbols(name, code) : read_ptx_symbols(text_of(code));
}
