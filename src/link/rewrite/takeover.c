#include "link/rewrite/takeover.h"

#include "base/buffer.h"
#include "base/text.h"
#include "device/names.h"
#include "link/rewrite/edits.h"

typedef struct {
  ElfDraft *draft;
  size_t section;
  uint64_t start, registrar; // offsets in the section
  uint32_t hook;             // a symbol
} Gate;

static void relocate(const Gate *gate, uint64_t offset, uint32_t type, int64_t addend) {
  draft_add_relocation(gate->draft, gate->section,
                       (Relocation){gate->start + offset, addend, gate->hook, type});
}

static Buffer x86_64_gate(const Gate *gate) {
  Buffer code = {0};
  put_bytes(&code, bytes_of("\xf3\x0f\x1e\xfa"             // endbr64
                            "\x48\x8b\x05\x00\x00\x00\x00" // mov hook@GOTPCREL(%rip), %rax
                            "\x48\x85\xc0"                 // test %rax, %rax
                            "\x0f\x84",
                            16)); // jz registrar
  put_number(&code, gate->registrar - (gate->start + 20), 4);
  put_bytes(&code, bytes_of("\xff\xe0", 2)); // jmp *%rax
  relocate(gate, 7, R_X86_64_GOTPCREL, -4);
  return code;
}

static Buffer aarch64_gate(const Gate *gate) {
  Buffer code = {0};
  put_number(&code, 0x90000010, 4); // adrp x16, :got:hook
  put_number(&code, 0xf9400210, 4); // ldr x16, [x16, :got_lo12:hook]
  put_number(&code, 0xb5000050, 4); // cbnz x16, past the next
  put_number(&code, 0x14000000 | ((gate->registrar - (gate->start + 12)) >> 2 & 0x3ffffff), 4); // b registrar
  put_number(&code, 0xd61f0200, 4);                                                             // br x16
  relocate(gate, 0, R_AARCH64_ADR_GOT_PAGE, 0);
  relocate(gate, 4, R_AARCH64_LD64_GOT_LO12_NC, 0);
  return code;
}

void add_takeover_hooks(InputObject *link) {
  const Object *object = link->object;
  uint16_t machine = object->elf->header.e_machine;
  EACH(symbol, object->symbols)
    if (takeover_id(symbol->name) || (machine != EM_X86_64 && machine != EM_AARCH64)) return;
  const char *prefix = takeover_prefix(object->registered);
  EACH(symbol, object->symbols) {
    const char *id = symbol->defined && symbol->bind != STB_LOCAL ? after(symbol->name, REGISTRAR) : NULL;
    if (!id || is_device_runtime(id)) continue;
    ElfDraft *draft = draft_of(link);
    draft_append(draft, symbol->section, bytes_of("\0\0\0", -draft_section_size(draft, symbol->section) % 4));
    Gate gate = {
        draft, symbol->section, draft_section_size(draft, symbol->section), symbol->value,
        (uint32_t)draft_add_reference(draft, format("%s%s", prefix, id), STB_WEAK, STT_FUNC, STV_DEFAULT)};
    Buffer code = machine == EM_X86_64 ? x86_64_gate(&gate) : aarch64_gate(&gate);
    draft_append(draft, gate.section, contents_of(code));
    draft_move_symbol(draft, (size_t)(symbol - object->symbols.items), gate.start, code.size);
  }
}

void answer_takeover_hooks(InputObject *link, const Plan *plan, Strings *exports) {
  EACH(symbol, link->object->symbols) {
    const char *id = symbol->defined ? after(symbol->name, REGISTRAR) : NULL;
    const char *hook = id ? table_get(&plan->taken_over, id) : NULL;
    if (!hook) continue;
    draft_add_alias(draft_of(link), (size_t)(symbol - link->object->symbols.items), hook, STB_GLOBAL);
    PUSH(*exports, hook);
  }
}
