#include "link/rewrite/pieces.h"

#include "base/file.h"
#include "base/scratch.h"
#include "device/emitter.h"
#include "link/nvidia/runtime_text.h"
#include "runtime/private/holder.h"
#include "runtime/private/rivals.h"

// The Makefile lists the pieces. Each is embedded as its name, its size and its object.
__attribute__((visibility("hidden"))) extern const char compiled_pieces[], compiled_pieces_end[];
__asm__(".pushsection .rodata\ncompiled_pieces:\n.irp name, " PIECES "\n"
        ".asciz \"\\name\"\n.quad 2f - 1f\n1: .incbin \"" PIECE_FOLDER "/\\name\\().o\"\n2:\n.endr\n"
        "compiled_pieces_end:\n.popsection");

static Bytes embedded_piece(const char *name) {
  Bytes rest = bytes_of(compiled_pieces, (uintptr_t)compiled_pieces_end - (uintptr_t)compiled_pieces);
  for (;;) {
    bool is_wanted = same(take_text(&rest), name);
    uint64_t size = take_number(&rest, 8);
    if (is_wanted) return bytes_slice(rest, 0, size);
    rest = bytes_from(rest, size);
  }
}

static Bytes compile_piece(const Carrier *carrier, const char *name) {
  const char *source = write_runtime_source(format("cudasep-%s.c", base_name(name)),
                                            format("#include \"runtime/%s.c\"\n", name));
  const char *object = scratch_path("piece.o");
  Command compile = carrier->compiler(carrier->context);
  add_all(&compile.argv, split(PIECE_FLAGS, ' '));
  ADD(&compile.argv, carrier->machine == EM_X86_64 ? "-fcf-protection" : "-mbranch-protection=standard", "-w",
      "-x", "c", "-c", source, "-o", object);
  run_or_exit(compile);
  return map_file(object);
}

static const char *private_name(const Carrier *carrier, const char *piece, const char *name) {
  return format("__cudasep_%s_%s_%s", base_name(piece), carrier->key, name);
}

static void add_piece(const Carrier *carrier, const char *name, const Table *supplied) {
  Bytes object = embedded_piece(name);
  if (elf_machine(object) != carrier->machine) object = compile_piece(carrier, name);
  draft_add_object(carrier->draft, read_elf(name, object), private_name(carrier, name, ""), supplied);
}

static size_t add_data(const Carrier *carrier, const char *section, uint64_t flags, Bytes contents) {
  return draft_add_section(
      carrier->draft, section,
      (Elf64_Shdr){.sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC | flags, .sh_addralign = 8}, contents);
}

// Gives the piece's reference `name` the start of a section.
static void supply(const Carrier *carrier, const char *piece, const char *name, size_t section,
                   Table *supplied) {
  Symbol symbol = {.size = draft_section_size(carrier->draft, section),
                   .section = (uint32_t)section,
                   .type = STT_OBJECT,
                   .visibility = STV_HIDDEN};
  *TABLE_ITEM(supplied, name, size_t) =
      draft_define(carrier->draft, private_name(carrier, piece, name), symbol);
}

static unsigned access_by(uint16_t machine, uint32_t type) {
  if (machine == EM_X86_64) {
    if (type == R_X86_64_GOTTPOFF || type == R_X86_64_TPOFF64) return THREAD_OFFSETS;
    if (type == R_X86_64_GOTPC32_TLSDESC || type == R_X86_64_TLSDESC) return THREAD_DESCRIPTORS;
  } else {
    if (type == R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21 || type == R_AARCH64_TLS_TPREL) return THREAD_OFFSETS;
    if (type == R_AARCH64_TLSDESC_ADR_PAGE21 || type == R_AARCH64_TLSDESC) return THREAD_DESCRIPTORS;
  }
  return 0;
}

unsigned thread_access_in(const ElfFile *file) {
  unsigned access = 0;
  EACH_REF(table, file->sections)
    for (size_t i = 0; i < relocation_count(table); i++)
      access |= access_by(file->header.e_machine, relocation_at(table, i).type);
  return access;
}

void add_binder(const Carrier *carrier, Bytes rival_record, unsigned thread_access) {
  Table supplied = {0};
  supply(carrier, "binder", "cudasep_record", add_data(carrier, RIVALS_SECTION, 0, rival_record), &supplied);
  if (thread_access & THREAD_OFFSETS) add_piece(carrier, "private/thread_offsets", &supplied);
  if (thread_access & THREAD_DESCRIPTORS) add_piece(carrier, "private/thread_descriptors", &supplied);
  add_piece(carrier, "private/binder", &supplied);
}

// Anchors are data, but get the symbol type of a function, as registrars have. With -Bsymbolic-functions, a
// library then keeps its own anchor exactly where it would keep its own registrar under nvcc, and so has no
// siblings.
void add_follower(const Carrier *carrier, const FollowerTable *table) {
  ElfDraft *draft = carrier->draft;
  size_t count = table->anchors.count, families_start = (table->memory_size + 7) / 8 * 8;
  size_t memory = draft_add_zeros(draft, ".bss.cudasep",
                                  (Elf64_Shdr){.sh_type = SHT_NOBITS,
                                               .sh_flags = SHF_ALLOC | SHF_WRITE,
                                               .sh_size = families_start + count * sizeof(Family),
                                               .sh_addralign = 8});
  size_t pointers =
      add_data(carrier, ".data.rel.ro.cudasep", SHF_WRITE, bytes_of(allocate(count, 8), count * 8));
  for (size_t i = 0; i < count; i++) {
    Symbol family = {.value = families_start + i * sizeof(Family),
                     .size = sizeof(Family),
                     .section = (uint32_t)memory,
                     .type = STT_FUNC};
    size_t anchor = draft_define(draft, table->anchors.items[i], family);
    draft_weaken(draft, anchor);
    draft_add_relocation(draft, pointers,
                         (Relocation){8 * i, 0, (uint32_t)anchor, pointer_relocation(carrier->machine)});
  }
  Table supplied = {0};
  supply(carrier, "follower", "cudasep_record", add_data(carrier, ".rodata.cudasep", 0, table->record),
         &supplied);
  supply(carrier, "follower", "cudasep_anchors", pointers, &supplied);
  supply(carrier, "follower", "cudasep_memory", memory, &supplied);
  add_piece(carrier, "private/follower", &supplied);
}

const char *joining_prefix(const Carrier *carrier) { return private_name(carrier, "joining", ""); }

// The stub defines the piece's data, as static symbols.
static void add_piece_to_stub(const Carrier *carrier, const char *name, const Object *stub) {
  Table supplied = {0};
  EACH_REF(symbol, stub->symbols)
    if (IS_ONE_OF(symbol->name, "cudasep_member", "cudasep_code_digest", "cudasep_library"))
      *TABLE_ITEM(&supplied, symbol->name, size_t) = INDEX_IN(stub->symbols, symbol);
  add_piece(carrier, name, &supplied);
}

void add_joining(const Carrier *carrier, const Object *stub) {
  add_piece_to_stub(carrier, "member/joining", stub);
}

void add_private_ptx(const Carrier *carrier, const Object *stub) {
  add_piece_to_stub(carrier, "linkable/private_ptx", stub);
}
