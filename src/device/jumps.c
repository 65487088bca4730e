#include "device/jumps.h"

#include "base/buffer.h"

#define PUT(buffer, text) put_bytes(buffer, bytes_of(text, sizeof(text) - 1))

typedef struct {
  ElfDraft *draft;
  size_t section;
  Buffer code;
} Writer;

// Four bytes, which the linker completes.
static void put_relocated(Writer *writer, uint32_t word, uint32_t type, size_t symbol, int64_t addend) {
  draft_add_relocation(writer->draft, writer->section,
                       (Relocation){writer->code.size, addend, (uint32_t)symbol, type});
  put_number(&writer->code, word, 4);
}

static void write_x86_64(Writer *writer, Jump jump) {
  PUT(&writer->code, "\xf3\x0f\x1e\xfa"); // endbr64
  if (jump.hook) {
    PUT(&writer->code, "\x4c\x8b\x1d"); // mov hook@GOTPCREL(%rip), %r11
    put_relocated(writer, 0, R_X86_64_GOTPCREL, jump.hook, -4);
    PUT(&writer->code, "\x4d\x85\xdb"   // test %r11, %r11
                       "\x74\x03"       // jz past the next
                       "\x41\xff\xe3"); // jmp *%r11
  }
  PUT(&writer->code, "\xe9"); // jmp target
  put_relocated(writer, 0, R_X86_64_PLT32, jump.target, -4);
}

static void write_aarch64(Writer *writer, Jump jump) {
  put_number(&writer->code, 0xd503245f, 4); // bti c
  if (jump.hook) {
    put_relocated(writer, 0x90000010, R_AARCH64_ADR_GOT_PAGE, jump.hook, 0);     // adrp x16, :got:hook
    put_relocated(writer, 0xf9400210, R_AARCH64_LD64_GOT_LO12_NC, jump.hook, 0); // ldr x16, [x16]
    put_number(&writer->code, 0xb4000050, 4);                                    // cbz x16, past the next
    put_number(&writer->code, 0xd61f0200, 4);                                    // br x16
  }
  put_relocated(writer, 0x14000000, R_AARCH64_JUMP26, jump.target, 0); // b target
}

// In a stripped file, only the unwind table shows where a function starts.
static void describe_frame(Writer *writer, uint16_t machine, size_t function) {
  enum { COMMON_ENTRY_SIZE = 24 };
  bool is_x86 = machine == EM_X86_64;
  size_t section = draft_section_named(writer->draft, ".eh_frame");
  if (!section) return;
  Buffer table = {0};
  PUT(&table, "\x14\0\0\0\0\0\0\0\x01zR\0");
  if (is_x86)
    PUT(&table, "\x01\x78\x10\x01\x1b\x0c\x07\x08\x90\x01\0\0");
  else
    PUT(&table, "\x04\x78\x1e\x01\x1b\x0c\x1f\0\0\0\0\0");
  put_number(&table, 20, 4); // the function's entry: its length, the way back, its start and its size
  put_number(&table, COMMON_ENTRY_SIZE + 4, 4);
  draft_add_relocation(writer->draft, section,
                       (Relocation){draft_section_size(writer->draft, section) + table.size, 0,
                                    (uint32_t)function, is_x86 ? R_X86_64_PC32 : R_AARCH64_PREL32});
  put_number(&table, 0, 4);
  put_number(&table, writer->code.size, 4);
  put_number(&table, 0, 8);
  draft_append(writer->draft, section, contents_of(table));
}

size_t add_jump(ElfDraft *draft, uint16_t machine, Jump jump) {
  GElf_Shdr header = {.sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC | SHF_EXECINSTR, .sh_addralign = 4};
  Writer writer = {draft, draft_add_section(draft, ".text.cudasep", header, (Bytes){0}), {0}};
  (machine == EM_X86_64 ? write_x86_64 : write_aarch64)(&writer, jump);
  draft_set_contents(draft, writer.section, contents_of(writer.code));
  size_t function = draft_define(draft, jump.name,
                                 (Symbol){.size = writer.code.size,
                                          .section = (uint32_t)writer.section,
                                          .type = STT_FUNC,
                                          .visibility = jump.visibility});
  // An unwind entry must lead to its own object's code.
  describe_frame(&writer, machine,
                 jump.label ? draft_add_alias(draft, function, jump.label, STB_WEAK) : function);
  return function;
}
