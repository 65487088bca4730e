#include "format/ptx.h"

// One declaration at the start of a line, with its body or its initial value.
typedef struct {
  DeviceSymbol symbol;
  const char *start, *end;
} Declaration;

typedef VECTOR(Declaration) Declarations;

static bool is_name_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' ||
         c == '%';
}

// Skips directives, numbers and bracketed return values, as in ".align 4 .b8 x" and "(.param .b32 r) f".
static const char *declared_name(const char **rest) {
  const char *at = *rest;
  for (int depth = 0; *at && *at != '\n' && *at != ';'; at++) {
    depth += (*at == '(') - (*at == ')');
    if (depth || !is_name_character(*at)) continue;
    size_t length = 0;
    while (is_name_character(at[length])) length++;
    *rest = at + length;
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

static bool take_kind(const char **at, DeviceSymbolKind *kind) {
  static const char *const directives[] = {[DEVICE_KERNEL] = ".entry",
                                           [DEVICE_FUNCTION] = ".func",
                                           [DEVICE_VARIABLE] = ".global",
                                           [DEVICE_CONSTANT] = ".const",
                                           [DEVICE_SHARED] = ".shared"};
  for (*kind = DEVICE_KERNEL; *kind <= DEVICE_SHARED; ++*kind)
    if (take(at, directives[*kind])) return true;
  return false;
}

// A declaration ends at a semicolon, or a function's at the brace that closes its body.
static const char *end_of(const char *at, bool is_code) {
  for (int depth = 0; *(at += strcspn(at, "{};/")); at++) {
    if (starts_with(at, "//")) at = strchrnul(at, '\n') - 1;
    depth += (*at == '{') - (*at == '}');
    if (!depth && (*at == ';' || (*at == '}' && is_code))) break;
  }
  return at;
}

// The size in bytes of a variable. `type` points to its directives, as in ".align 4 .v2 .f32 x", and
// `name_end` to any dimensions after its name, as in "[3][4]".
static uint64_t declared_size(const char *type, const char *name_end) {
  uint64_t size = 1;
  for (const char *dot = type; (dot = memchr(dot, '.', (size_t)(name_end - dot))); dot++) {
    uint64_t number = dot + 1 < name_end ? strtoull(dot + 2, NULL, 10) : 0;
    if (number && strchr("bsuf", dot[1])) size *= number / 8;
    if (number && dot[1] == 'v') size *= number;
  }
  for (char *end = (char *)name_end; *end == '['; end += *end == ']') size *= strtoull(end + 1, &end, 10);
  return size;
}

static Declarations read_declarations(const char *text) {
  Declarations found = {0};
  for (const char *at = text; *at; at = strchrnul(at, '\n')) {
    at += strspn(at, " \t\r\n");
    DeviceSymbol symbol = {.defined = !take(&at, ".extern")};
    symbol.weak = take(&at, ".weak") || take(&at, ".common");
    symbol.external = !symbol.defined || symbol.weak || take(&at, ".visible");
    if (!take_kind(&at, &symbol.kind)) continue;
    symbol.managed = starts_with(at, ".attribute(.managed");
    const char *type = at;
    symbol.name = declared_name(&at);
    if (!symbol.name) continue;
    if (!is_device_code(&symbol)) symbol.size = declared_size(type, at);
    const char *end = end_of(at, is_device_code(&symbol));
    symbol.initialized = symbol.kind == DEVICE_VARIABLE && memchr(at, '=', (size_t)(end - at));
    PUSH(found, (Declaration){symbol, at, end});
    at = end;
  }
  return found;
}

typedef struct {
  const char *at, *end;
  char *word; // the latest: a name, a register, an opcode, a directive, or ";"
  size_t room;
} Words;

static bool is_location(const char *line) {
  return starts_with(line, ".loc\t") || starts_with(line, ".loc ");
}

static bool next_word(Words *words) {
  const char *at = words->at;
  for (; at < words->end; at++) {
    if (*at == '/' ? at[1] == '/' : *at == '.' && is_location(at))
      at = strchrnul(at, '\n') - 1;
    else if (is_name_character(*at) || *at == '.' || *at == ';')
      break;
  }
  words->at = at;
  if (at >= words->end) return false;
  const char *start = at++;
  while (*start != ';' && (is_name_character(*at) || *at == '.')) at++;
  size_t length = (size_t)(at - start);
  if (length >= words->room) {
    words->room = 2 * length + 64;
    words->word = reallocate(words->word, words->room, 1);
  }
  memcpy(words->word, start, length);
  words->word[length] = 0;
  words->at = at;
  return true;
}

static bool is_opcode(const char *word, const char *opcode) {
  const char *rest = after(word, opcode);
  return rest && (!*rest || *rest == '.');
}

static void read_uses(DeviceSymbols symbols, const Table *by_name, const Declaration *declaration) {
  DeviceSymbol *user = table_get(by_name, declaration->symbol.name);
  bool in_call = false;
  for (Words words = {.at = declaration->start, .end = declaration->end}; next_word(&words);) {
    in_call = *words.word != ';' && (in_call || is_opcode(words.word, "call"));
    user->calls_indirectly |= *words.word == '.' && starts_with(words.word, ".call");
    DeviceSymbol *used = *words.word == '%' ? NULL : table_get(by_name, words.word);
    if (!used) continue;
    if (used != user) add_use(user, (uint32_t)(used - symbols.items));
    used->address_taken |= is_device_code(used) && !in_call;
  }
}

DeviceSymbols read_ptx_symbols(const char *text) {
  Declarations declarations = read_declarations(text);
  DeviceSymbols symbols = {0};
  Table seen = {0}, by_name = {0};
  EACH_REF(declaration, declarations)
    if (table_add(&seen, declaration->symbol.name, NULL)) PUSH(symbols, declaration->symbol);
  EACH_REF(symbol, symbols) table_add(&by_name, symbol->name, symbol);
  EACH_REF(declaration, declarations) read_uses(symbols, &by_name, declaration);
  return symbols;
}

Table read_ptx_calls(const char *text) {
  Declarations declarations = read_declarations(text);
  Table functions = {0}, calls = {0};
  EACH_REF(each, declarations)
    if (each->symbol.kind == DEVICE_FUNCTION) table_add(&functions, each->symbol.name, each->symbol.name);
  EACH_REF(each, declarations) {
    bool in_call = false;
    for (Words words = {.at = each->start, .end = each->end}; next_word(&words);) {
      in_call = *words.word != ';' && (in_call || is_opcode(words.word, "call"));
      const char *callee = in_call ? table_get(&functions, words.word) : NULL;
      if (callee) ADD(TABLE_ITEM(&calls, each->symbol.name, Strings), callee);
    }
  }
  return calls;
}

// A set of variables, kept as a union-find tree. Where one register may hold the address of either of two
// variables, their sets are merged, and whatever is done with the register counts for both.
typedef struct Origin {
  struct Origin *same_as;
  AddressUse use;
} Origin;

static Origin *first_of(Origin *origin) {
  while (origin && origin->same_as) origin = origin->same_as;
  return origin;
}

static void note_use(Origin *origin, AddressUse use) {
  if (use > origin->use) origin->use = use;
}

typedef struct {
  AddressUse use; // of an address among its operands
  bool computes;  // the first operand may hold that address afterwards
} Instruction;

static Instruction instruction_of(const char *opcode) {
  if (starts_with(opcode, "ld.") || starts_with(opcode, "ldu.") || starts_with(opcode, "prefetch"))
    return (Instruction){ADDRESS_LOADED, false};
  if (starts_with(opcode, "setp.")) return (Instruction){ADDRESS_COMPARED, false};
  const char *name = text_before(opcode, ".");
  if (IS_ONE_OF(name, "mov", "cvta", "add", "mad", "selp", "or")) return (Instruction){ADDRESS_LOADED, true};
  if (IS_ONE_OF(name, "sub", "and", "cvt")) return (Instruction){ADDRESS_COMPARED, true};
  bool passes = starts_with(opcode, "st.param.") || starts_with(opcode, "st.local.");
  return (Instruction){passes ? ADDRESS_PASSED : ADDRESS_KEPT, false};
}

typedef struct {
  const Table *variables; // of the whole text
  Table holders;          // variable or register -> Origin
  Strings named;          // the variables among those
  bool has_grown;
} Flow;

static Origin *origin_of(Flow *flow, const char *word) {
  Origin *origin = table_get(&flow->holders, word);
  if (origin || *word == '%' || !table_has(flow->variables, word)) return first_of(origin);
  PUSH(flow->named, copy_of_text(word));
  origin = NEW(Origin);
  table_add(&flow->holders, LAST(flow->named), origin);
  return origin;
}

static void flow_into(Flow *flow, const char *result, Origin *origin) {
  Origin *before = first_of(table_get(&flow->holders, result));
  if (before == origin) return;
  flow->has_grown = true;
  if (before) {
    note_use(before, origin->use);
    origin->same_as = before;
  } else {
    table_add(&flow->holders, copy_of_text(result), origin);
  }
}

// `words` stands at the opcode, and is left at the semicolon.
static void follow_statement(Flow *flow, Words *words) {
  char opcode[32] = "", result[64] = "";
  memcpy(opcode, words->word, strnlen(words->word, sizeof opcode - 1));
  bool has_several_results = words->at[strspn(words->at, " \t")] == '{';
  for (size_t operand = 0; next_word(words) && *words->word != ';'; operand++) {
    if (!operand) memcpy(result, words->word, strnlen(words->word, sizeof result - 1));
    Origin *origin = origin_of(flow, words->word);
    if (!origin) continue;
    Instruction instruction = instruction_of(opcode);
    if (instruction.computes && !operand) continue;
    bool is_lost = strstr(result, "retval") || (instruction.computes && has_several_results);
    note_use(origin, is_lost ? ADDRESS_KEPT : instruction.use);
    if (instruction.computes) flow_into(flow, result, origin);
  }
}

static Flow follow_addresses(const Declaration *declaration, const Table *variables) {
  Flow flow = {.variables = variables, .has_grown = true};
  bool is_code = is_device_code(&declaration->symbol);
  while (flow.has_grown) {
    flow.has_grown = false;
    for (Words words = {.at = declaration->start, .end = declaration->end}; next_word(&words);) {
      Origin *origin = is_code ? NULL : origin_of(&flow, words.word);
      if (origin) note_use(origin, ADDRESS_KEPT);
      if (is_code && islower((unsigned char)*words.word) && *words.at != ':') follow_statement(&flow, &words);
    }
  }
  return flow;
}

VariableUses ptx_variable_uses(const char *text, const char *only) {
  Declarations declarations = read_declarations(text);
  Table variables = {0};
  EACH_REF(declaration, declarations)
    if (only ? same(declaration->symbol.name, only) : is_device_data(&declaration->symbol))
      table_add(&variables, declaration->symbol.name, NULL);
  VariableUses uses = {0};
  EACH_REF(each, declarations) {
    if (only && !memmem(each->start, (size_t)(each->end - each->start), only, strlen(only))) continue;
    Flow flow = follow_addresses(each, &variables);
    EACH(name, flow.named) PUSH(uses, (VariableUse){name, each->symbol.name, origin_of(&flow, name)->use});
  }
  return uses;
}
