// Decodes x86-64 machine code into the form that instruction.h describes. The length of every instruction is
// exact; what it does is described only for the moves, comparisons and jumps that a trace follows.
#include "format/instruction.h"

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI };
enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };
enum { LONGEST = 15, ESCAPED = 0x100, VECTOR_OPCODE = 0x200 };

// A letter for each opcode, sixteen to a row, says what follows it. The first table is for one-byte opcodes,
// and the second for those after 0f.
//   .  nothing                  m  a ModRM byte
//   b, w, e, d, q  an immediate of 1, 2, 3, 4 or 8 bytes
//   z  an immediate of 2 or 4 bytes, by operand size; v  of 2, 4 or 8
//   B, Z  ModRM, and then b or z
//   t  ModRM, and an immediate only if the instruction is `test`
//   p  the byte is a prefix     !  it is no instruction in 64-bit mode
static const char plain_shapes[] = "mmmmbz!!mmmmbz!."
                                   "mmmmbz!!mmmmbz!!"
                                   "mmmmbzp!mmmmbzp!"
                                   "mmmmbzp!mmmmbzp!"
                                   "pppppppppppppppp"
                                   "................"
                                   "!!.mppppzZbB...."
                                   "bbbbbbbbbbbbbbbb"
                                   "BZ!Bmmmmmmmmmmmm"
                                   "..........!....."
                                   "qqqq....bz......"
                                   "bbbbbbbbvvvvvvvv"
                                   "BBw...BZe.w..b!."
                                   "mmmm!!!.mmmmmmmm"
                                   "bbbbbbbbdd!b...."
                                   "p.pp..tt......mm";
static const char escaped_shapes[] = "mmmm.........m.B"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "................"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "BBBBmmm.mmmmmmmm"
                                     "dddddddddddddddd"
                                     "mmmmmmmmmmmmmmmm"
                                     "...mBm.....mBmmm"
                                     "mmmmmmmmmmBmmmmm"
                                     "mmBmBBBm........"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm";

typedef struct {
  const unsigned char *at;
  unsigned rex, opcode; // ESCAPED + the byte after 0f; VECTOR_OPCODE for all in later maps
  bool short_operands, relative;
  int field; // ModRM's middle field: a register, or more of the opcode
  uint64_t immediate;
} Reader;

// The buffer has room for a whole word after any instruction.
static uint64_t take_signed(Reader *reader, size_t width) {
  uint64_t word;
  memcpy(&word, reader->at, sizeof word);
  reader->at += width;
  return width ? sign_extend(word, 8 * width) : 0;
}

static char read_opcode(Reader *reader) {
  for (int count = 0; count < LONGEST && plain_shapes[*reader->at] == 'p'; count++, reader->at++) {
    reader->short_operands |= *reader->at == 0x66;
    reader->rex = *reader->at >> 4 == 4 ? *reader->at : 0;
  }
  unsigned first = *reader->at++, map = 1;
  if (first == 0xc4 || first == 0x62) { // VEX and EVEX invert the bits of REX
    map = *reader->at & 7;
    reader->rex = (*reader->at >> 5) ^ 7U;
    reader->at += first == 0xc4 ? 2 : 3;
  } else if (first == 0xc5) {
    reader->at++;
  } else if (first != 0x0f) {
    reader->opcode = first;
    return plain_shapes[first];
  } else if (*reader->at == 0x38 || *reader->at == 0x3a) {
    map = *reader->at++ == 0x38 ? 2 : 3;
  }
  unsigned last = *reader->at++;
  reader->opcode = first == 0x0f && map == 1 ? ESCAPED + last : VECTOR_OPCODE;
  if (map == 1) return escaped_shapes[last];
  return map == 3 ? 'B' : 'm';
}

static int register_in(const Reader *reader, unsigned bits, unsigned extension) {
  return (int)(bits & 7) + (reader->rex & extension ? 8 : 0);
}

static void read_operand(Reader *reader, Instruction *it) {
  unsigned modrm = *reader->at++;
  unsigned mode = modrm >> 6, base = modrm & 7;
  reader->field = register_in(reader, modrm >> 3, REX_R);
  it->operand = mode == 3 ? OPERAND_REGISTER : OPERAND_MEMORY;
  it->reads = true;
  bool scaled = mode != 3 && base == RSP;
  if (scaled) {
    int index = register_in(reader, *reader->at >> 3U, REX_X);
    if (index != RSP) it->index = index;
    base = *reader->at++ & 7U;
  }
  bool baseless = mode == 0 && base == RBP;
  if (!baseless) it->base = register_in(reader, base, REX_B);
  it->absolute = baseless && scaled;
  reader->relative = baseless && !scaled;
  it->offset = take_signed(reader, baseless || mode == 2 ? 4 : mode == 1);
}

static size_t immediate_size(const Reader *reader, char shape) {
  size_t usual = reader->short_operands && !(reader->rex & REX_W) ? 2 : 4;
  switch (shape) {
  case 'b':
  case 'B':
    return 1;
  case 'w':
    return 2;
  case 'e':
    return 3;
  case 'd':
    return 4;
  case 'q':
    return 8;
  case 'z':
  case 'Z':
    return usual;
  case 'v':
    return reader->rex & REX_W ? 8 : usual;
  case 't':
    if (reader->field % 8 > 1) return 0; // not, neg, mul and div
    return reader->opcode == 0xf6 ? 1 : usual;
  default:
    return 0;
  }
}

// For an instruction that writes its result to its ModRM operand. With `reads`, the old value is an input
// too.
static void change_operand(Instruction *it, bool reads) {
  it->reads = reads;
  it->writes = it->operand == OPERAND_MEMORY;
  if (it->writes) return;
  it->result = it->base;
  if (!reads) it->operand = OPERAND_NONE;
}

// add, or, adc, sbb, and, sub, xor and cmp, each in six forms.
static void describe_arithmetic(const Reader *reader, Instruction *it) {
  unsigned operation = reader->opcode >> 3, form = reader->opcode & 7;
  bool cancels = operation >= 5 && it->operand == OPERAND_REGISTER && it->base == reader->field;
  it->sets_flags = true;
  it->other = form < 4 ? reader->field : RAX;
  if (operation == 7) return;
  if (form < 2 && !cancels)
    change_operand(it, true);
  else
    it->result = it->other;
  if (cancels) { // as in xor %eax, %eax, whose result depends on nothing
    it->operand = OPERAND_NONE;
    it->other = NO_REGISTER;
  }
}

static void go_to(Reader *reader, Instruction *it, Flow flow) {
  it->flow = flow;
  it->operand = OPERAND_ADDRESS;
  it->offset = reader->immediate;
  reader->relative = true;
  if (flow == FLOW_BRANCH) it->other = FLAGS_REGISTER;
}

static void load_number(const Reader *reader, Instruction *it, int result) {
  *it = BLANK_INSTRUCTION;
  it->operand = OPERAND_ADDRESS;
  it->offset = reader->immediate;
  it->absolute = true;
  it->result = result;
}

static void describe(Reader *reader, Instruction *it) {
  unsigned opcode = reader->opcode;
  int extension = reader->field % 8;
  switch (opcode) {
  case 0x00 ... 0x3f:
    describe_arithmetic(reader, it);
    break;
  case 0x70 ... 0x7f:
  case ESCAPED + 0x80 ... ESCAPED + 0x8f:
    go_to(reader, it, FLOW_BRANCH);
    break;
  case 0xe8:
  case 0xe9:
  case 0xeb:
    go_to(reader, it, opcode == 0xe8 ? FLOW_CALL : FLOW_JUMP);
    break;
  case 0xc2:
  case 0xc3:
  case ESCAPED + 0x0b: // ud2
    it->flow = FLOW_RETURN;
    break;
  case 0x80 ... 0x83: // arithmetic with an immediate, shifts, inc and dec
  case 0xc0 ... 0xc1:
  case 0xd0 ... 0xd3:
  case 0xfe:
    it->sets_flags = true;
    if (opcode > 0x83 || extension != 7) change_operand(it, true);
    break;
  case 0xff:
    if (extension == 2) it->flow = FLOW_CALL;
    if (extension == 4) it->flow = FLOW_JUMP;
    it->sets_flags = extension < 2; // inc and dec
    if (it->sets_flags) change_operand(it, true);
    break;
  case 0x84 ... 0x85: // test and bt
  case ESCAPED + 0xa3:
  case 0xa8 ... 0xa9:
    it->other = it->operand ? reader->field : RAX;
    it->sets_flags = true;
    break;
  case 0xf6 ... 0xf7:
  case ESCAPED + 0x2e ... ESCAPED + 0x2f: // comparisons of floats
  case ESCAPED + 0xba:
    it->sets_flags = true;
    break;
  case 0x86 ... 0x87: // xchg, cmpxchg and xadd
  case ESCAPED + 0xb0 ... ESCAPED + 0xb1:
  case ESCAPED + 0xc0 ... ESCAPED + 0xc1:
    it->writes = it->operand == OPERAND_MEMORY;
    it->result = reader->field;
    it->sets_flags = opcode > ESCAPED;
    break;
  case 0x88 ... 0x89: // mov to the operand, and setcc
  case ESCAPED + 0x90 ... ESCAPED + 0x9f:
    it->other = opcode < ESCAPED ? reader->field : FLAGS_REGISTER;
    change_operand(it, false);
    break;
  case 0x8d: // lea
    it->operand = OPERAND_ADDRESS;
    it->result = reader->field;
    break;
  case 0x63: // mov, movsx, movzx, cmov and imul
  case 0x69:
  case 0x6b:
  case 0x8a ... 0x8b:
  case ESCAPED + 0x40 ... ESCAPED + 0x4f:
  case ESCAPED + 0xaf:
  case ESCAPED + 0xb6 ... ESCAPED + 0xb7:
  case ESCAPED + 0xbe ... ESCAPED + 0xbf:
    it->result = reader->field;
    break;
  case 0xb0 ... 0xbf:
    load_number(reader, it, register_in(reader, opcode, REX_B));
    it->wide = opcode >= 0xb8 && reader->rex & REX_W;
    break;
  case 0xc6 ... 0xc7:
    if (it->operand == OPERAND_REGISTER)
      load_number(reader, it, it->base);
    else
      change_operand(it, false);
    break;
  case ESCAPED + 0x1f: // nop
    it->operand = OPERAND_NONE;
    break;
  default:
    if (it->operand == OPERAND_REGISTER) it->operand = OPERAND_NONE; // most likely a vector register
  }
}

static void decode(Bytes code, uint64_t address, Instruction *it) {
  unsigned char padded[3 * LONGEST]; // so that the reader needs no bounds
  const unsigned char *start = code.data;
  if (code.size < sizeof padded) {
    memset(padded, 0, sizeof padded);
    memcpy(padded, code.data, code.size);
    start = padded;
  }
  Reader reader = {.at = start};
  *it = BLANK_INSTRUCTION;
  char shape = read_opcode(&reader);
  if (shape == 'm' || shape == 'B' || shape == 'Z' || shape == 't') read_operand(&reader, it);
  reader.immediate = take_signed(&reader, immediate_size(&reader, shape));
  describe(&reader, it);
  it->size = (size_t)(reader.at - start);
  it->invalid = shape == '!' || it->size > LONGEST;
  if (reader.relative) it->offset += address + it->size;
}

static bool may_call(Bytes code, uint64_t address, uint64_t first, uint64_t last) {
  for (size_t end = sizeof(int32_t); end <= code.size; end++) {
    int32_t distance;
    memcpy(&distance, code.data + end - sizeof distance, sizeof distance);
    if (address + end + (uint64_t)distance - first <= last - first) return true;
  }
  return false;
}

static FixupKind fixup_kind(uint32_t type) {
  switch (type) {
  case R_X86_64_PC32:
  case R_X86_64_PLT32:
    return FIXUP_RELATIVE;
  case R_X86_64_GOTPCREL:
  case R_X86_64_GOTPCRELX:
  case R_X86_64_REX_GOTPCRELX:
  case R_X86_64_TLSGD:
  case R_X86_64_GOTTPOFF:
    return FIXUP_SLOT;
  case R_X86_64_GOT64:
  case R_X86_64_GOTPLT64:
    return FIXUP_SLOT_OFFSET;
  case R_X86_64_GOTPC64:
    return FIXUP_GOT;
  case R_X86_64_64:
    return FIXUP_POINTER;
  case R_X86_64_NONE:
  case R_X86_64_TLSLD:
    return FIXUP_NONE;
  default:
    return FIXUP_ADDRESS;
  }
}

const Processor x86_64_processor = {
    .decode = decode,
    .fixup_kind = fixup_kind,
    .may_call = may_call,
    .arguments = {RDI, RSI, RDX, RCX},
    .returned = RAX,
    .preserved = 1 << RBX | 1 << RBP | 0xf << 12,
    .frame = 1 << RSP | 1 << RBP,
    .relative_relocation = R_X86_64_RELATIVE,
    .copy_relocation = R_X86_64_COPY,
    .slot_relocation = R_X86_64_GLOB_DAT,
};
