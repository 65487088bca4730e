#include "audit/code/built_file.h"

#include "audit/code/runtime.h"
#include "device/arch.h"
#include "format/archive.h"
#include "format/file_kind.h"

enum { CUBIN_OLD_ABI = 0x33, CUBIN_OLD_SUFFIX_A = 0x800 };

static Piece bare_code(const char *path, Code code) {
  Unit unit = {.file = path, .id = ""};
  code.size = code.stored.size;
  PUSH(unit.codes, code);
  Piece piece = {.name = path};
  PUSH(piece.code.units, unit);
  return piece;
}

// The ELF header's flags hold the architecture's number. In newer cubins its suffix, as in sm_90a, is only in
// a note that records the compiler's command line.
static Arch cubin_arch(const char *path, Bytes bytes) {
  const ElfFile *file = read_elf(path, bytes);
  unsigned flags = file->header.e_flags;
  if (file->header.e_ident[EI_OSABI] == CUBIN_OLD_ABI)
    return (Arch){flags & 0xff, flags & CUBIN_OLD_SUFFIX_A ? 'a' : 0};
  Arch arch = {flags >> 8 & 0xff, 0};
  const Section *note = section_named(file, ".note.nv.tkinfo");
  for (const char *suffix = "af"; note && note->bytes.size && *suffix; suffix++) {
    const char *name = format("sm_%u%c", arch.number, *suffix);
    if (bytes_contain(note->bytes, name)) arch.suffix = *suffix;
  }
  return arch;
}

static bool find_ptx_target(Bytes bytes, Arch *arch) {
  enum { LONGEST_HEADING = 1 << 16 };
  const char *text =
      text_of(bytes_slice(bytes, 0, bytes.size < LONGEST_HEADING ? bytes.size : LONGEST_HEADING));
  for (const char *line = text; *line; line = strchrnul(line, '\n')) {
    line += strspn(line, " \t\r\n");
    const char *target = after(line, ".target");
    if (!target) continue;
    target += strspn(target, " \t");
    return parse_arch(text_before(target, " ,\t\r\n"), arch);
  }
  return false;
}

static Piece object_piece(const char *name, Bytes bytes) {
  if (file_kind(bytes) == KIND_CUBIN)
    return bare_code(name, (Code){.kind = CODE_CUBIN, .arch = cubin_arch(name, bytes), .stored = bytes});
  const ElfFile *file = file_kind(bytes) == KIND_ELF ? read_elf(name, bytes) : NULL;
  if (file && !file->sections.count) fail_as_damaged(name, "it has no sections");
  Piece piece = {.name = name, .elf = file};
  if (file) piece.code = read_device_code(file);
  if (!piece.code.units.count && (file || file_kind(bytes) == KIND_BITCODE)) {
    const Object *object = read_object(name, bytes);
    if (object->opaque && object->has_device_code)
      fail("%s: is compiled with -flto, which hides its device code; look at the linked file", name);
  }
  return piece;
}

static const char *runtime_name(const Binary *binary) {
  RuntimeKind runtime = runtime_of(binary);
  if (runtime == RUNTIME_NONE) return NULL;
  if (runtime == RUNTIME_STATIC) return "static";
  const char *soname = needed_runtime(&binary->dynamic);
  return soname ? soname : "shared";
}

static BuiltFile linked_file(ElfFile *file) {
  const Binary *binary = read_binary(file);
  BuiltFile input = {.kind = binary->dynamic.program ? "program" : "library", .binary = binary};
  PUSH(input.pieces, (Piece){file->name, binary->code, file, runtime_name(binary)});
  return input;
}

BuiltFile read_built_file(const char *path, Bytes bytes) {
  FileKind kind = file_kind(bytes);
  ElfFile *file = kind == KIND_ELF ? read_elf(path, bytes) : NULL;
  if (file && is_linked(file)) return linked_file(file);
  BuiltFile input = {0};
  Arch arch;
  if (kind == KIND_CUBIN || kind == KIND_BITCODE || (file && file->header.e_type == ET_REL)) {
    input.kind = kind == KIND_CUBIN ? "cubin" : "object";
    PUSH(input.pieces, object_piece(path, bytes));
  } else if (kind == KIND_ARCHIVE) {
    input.kind = "archive";
    Archive *archive = read_archive(path, bytes);
    EACH_REF(member, archive->members)
      PUSH(input.pieces, object_piece(member_title(archive, member), member_bytes(member)));
  } else if (kind == KIND_FATBIN) {
    input.kind = "fatbin";
    PUSH(input.pieces, (Piece){.name = path, .code.units = units_in_fatbins(path, bytes, bytes)});
  } else if (kind == KIND_TEXT && find_ptx_target(bytes, &arch)) {
    input.kind = "ptx";
    PUSH(input.pieces, bare_code(path, (Code){.kind = CODE_PTX, .arch = arch, .stored = bytes}));
  } else {
    fail("%s: is %s; name a program, library, object, archive, cubin, fatbin or PTX file", path,
         !bytes.size         ? "empty"
         : kind == KIND_TEXT ? "text, such as a script or a source"
                             : "of no known kind");
  }
  return input;
}

Units units_of_file(const BuiltFile *file) {
  Units units = {0};
  EACH_REF(piece, file->pieces) PUSH_ALL(units, piece->code.units);
  return units;
}
