#include "device/jumps.h"

#include "device/emitter.h"

static void write_x86_64(Emitter *emitter, Jump jump) {
  PUT_LITERAL(&emitter->code, "\xf3\x0f\x1e\xfa"); // endbr64
  if (jump.hook) {
    PUT_LITERAL(&emitter->code, "\x4c\x8b\x1d"); // mov hook@GOTPCREL(%rip), %r11
    emit_relocated(emitter, 0, R_X86_64_GOTPCREL, jump.hook, -4);
    PUT_LITERAL(&emitter->code, "\x4c\x8d\x15\x08\0\0\0" // lea 1f(%rip), %r10
                                "\x4d\x85\xdb"           // test %r11, %r11
                                "\x74\x03"               // jz 1f
                                "\x41\xff\xe3"           // jmp *%r11
                                "\xf3\x0f\x1e\xfa");     // 1: endbr64
  }
  PUT_LITERAL(&emitter->code, "\xe9"); // jmp target
  emit_relocated(emitter, 0, R_X86_64_PLT32, jump.target, -4);
}

static void write_aarch64(Emitter *emitter, Jump jump) {
  put_number(&emitter->code, 0xd503245f, 4); // bti c
  if (jump.hook) {
    emit_relocated(emitter, 0x90000010, R_AARCH64_ADR_GOT_PAGE, jump.hook, 0);     // adrp x16, :got:hook
    emit_relocated(emitter, 0xf9400210, R_AARCH64_LD64_GOT_LO12_NC, jump.hook, 0); // ldr x16, [x16]
    put_number(&emitter->code, 0x10000071, 4);                                     // adr x17, 1f
    put_number(&emitter->code, 0xb4000050, 4);                                     // cbz x16, 1f
    put_number(&emitter->code, 0xd61f0200, 4);                                     // br x16
    put_number(&emitter->code, 0xd503245f, 4);                                     // 1: bti c
  }
  emit_relocated(emitter, 0x14000000, R_AARCH64_JUMP26, jump.target, 0); // b target
}

// In a stripped file, only the unwind table shows where a function starts.
static void describe_frame(Emitter *emitter, size_t function) {
  enum { COMMON_ENTRY_SIZE = 24 };
  bool is_x86 = emitter->machine == EM_X86_64;
  size_t section = draft_section_named(emitter->draft, ".eh_frame");
  if (!section) return;
  Buffer table = {0};
  // First comes a CIE, which describes the state on entry to a function. A jump never changes that.
  PUT_LITERAL(&table, "\x14\0\0\0\0\0\0\0\x01zR\0");
  if (is_x86)
    PUT_LITERAL(&table, "\x01\x78\x10\x01\x1b\x0c\x07\x08\x90\x01\0\0");
  else
    PUT_LITERAL(&table, "\x04\x78\x1e\x01\x1b\x0c\x1f\0\0\0\0\0");
  put_number(&table, 20, 4); // then the FDE: its length, the distance to the CIE, the code's start and size
  put_number(&table, COMMON_ENTRY_SIZE + 4, 4);
  draft_add_relocation(emitter->draft, section,
                       (Relocation){draft_section_size(emitter->draft, section) + table.size, 0,
                                    (uint32_t)function, is_x86 ? R_X86_64_PC32 : R_AARCH64_PREL32});
  put_number(&table, 0, 4);
  put_number(&table, emitter->code.size, 4);
  put_number(&table, 0, 8);
  draft_append(emitter->draft, section, contents_of(table));
}

size_t add_jump(ElfDraft *draft, uint16_t machine, Jump jump) {
  Elf64_Shdr header = {.sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC | SHF_EXECINSTR, .sh_addralign = 4};
  Emitter emitter = {draft, draft_add_section(draft, JUMP_SECTION, header, (Bytes){0}), machine, {0}};
  if (machine == EM_X86_64)
    write_x86_64(&emitter, jump);
  else
    write_aarch64(&emitter, jump);
  draft_set_contents(draft, emitter.section, contents_of(emitter.code));
  size_t function = draft_define(draft, jump.name,
                                 (Symbol){.size = emitter.code.size,
                                          .section = (uint32_t)emitter.section,
                                          .type = STT_FUNC,
                                          .visibility = jump.visibility});
  // The unwind entry must name this object's copy of the jump, but the linker may resolve `name` to another
  // object's. So it uses `label`.
  describe_frame(&emitter, jump.label ? draft_add_alias(draft, function, jump.label, STB_WEAK) : function);
  return function;
}
