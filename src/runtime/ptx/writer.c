#include "runtime/ptx/writer.h"

#include "runtime/ptx/constant_pointers.h"
#include <inttypes.h>
#include <string.h>

// One version of one module, as it is written.
typedef struct {
  PtxWriter *writer;
  const PtxModule *module;
  PtxVersion version;
  GrowingText *out;
  bool has_global_pointers; // each pointer to a constant is a global one, also where that is the module's own
  PtxScope scope;
  Map registers; // see trace_constant_pointers()
} ModuleWriter;

// Names

static bool is_patched(const PtxItem *variable, PtxVersion version) {
  EACH_POINTER(const PtxItem, used, variable->mentions)
    if (variable->kind > PTX_FUNCTION && is_addressed(used, version)) return true;
  return false;
}

// Two modules may each have a local "$str". Whatever is named from outside its module gets the module's
// number.
void write_ptx_name(const PtxItem *meaning, PtxVersion version, GrowingText *out) {
  append_span(out, meaning->name);
  if (meaning->module->is_merged) {
    if (meaning->linkage == PTX_LOCAL) append_format(out, "$%zu", meaning->module->number);
    return;
  }
  bool is_portable = version == PORTABLE_VERSION && meaning->is_definition;
  if (is_portable) append_format(out, "$portable");
  if (meaning->linkage == PTX_LOCAL &&
      (is_portable || (!meaning->has_one_copy && is_patched(meaning, version))))
    append_format(out, "$%zu", meaning->module->number);
}

static PtxVersion version_behind_pointers(const PtxWriter *writer) {
  return writer->has_portable_versions ? PORTABLE_VERSION : NEAR_VERSION;
}

// Writes the text up to `token`, and moves `rest` past that.
static void skip_token(GrowingText *out, Span *rest, Span token) {
  append_span(out, (Span){rest->at, token.at});
  rest->at = token.end;
}

static size_t slot_of(PtxWriter *writer, PtxItem *variable) {
  if (variable->slot) return variable->slot;
  append_pointer(&writer->slots, variable);
  return variable->slot = writer->slots.count;
}

// Instructions

static void write_slot_load(const ModuleWriter *it, const char *into, size_t slot) {
  bool is_in_bank = it->version == NEAR_VERSION && slot < it->writer->bank_slot_count;
  append_format(it->out, "ld.%s.u64 %s, [%s+%zu];\n", is_in_bank ? "const" : "global.nc", into,
                is_in_bank ? BANK_ADDRESSES_NAME : ADDRESSES_NAME, 8 * slot);
}

static void write_address_load(const ModuleWriter *it, PtxItem *variable) {
  if (it->module->is_merged)
    append_format(it->out, "mov.u64 %%cudasep, 0x%" PRIx64 ";\n", variable->address);
  else
    write_slot_load(it, "%cudasep", slot_of(it->writer, variable));
}

// Leaves the function to call in %cudasep. PTX allows no branch between a call and its arguments.
static void write_translation(const ModuleWriter *it, Span pointer) {
  unsigned bits = it->writer->translation_bits;
  int size = (int)span_size(pointer);
  append_format(it->out, ".reg .b64 %%factor, %%place, %%table, %%from, %%to;\n.reg .pred %%is_equal;\n");
  if (it->module->is_merged)
    append_format(it->out, "mov.u64 %%factor, 0x%" PRIx64 ";\n", it->writer->factor);
  else
    write_slot_load(it, "%factor", 0);
  append_format(it->out,
                "setp.eq.u64 %%is_equal, %%factor, 0x%" PRIx64
                ";\nselp.b64 %%cudasep, %%factor, %.*s, %%is_equal;\n"
                "mul.lo.u64 %%factor, %%factor, %.*s;\nmov.u64 %%table, " TRANSLATIONS_NAME ";\n",
                UNFILLED_SLOT, size, pointer.at, size, pointer.at);
  for (unsigned choice = 0; choice < 2; choice++)
    append_format(it->out,
                  "bfe.u64 %%place, %%factor, %u, %u;\nmad.lo.u64 %%place, %%place, %zu, %%table;\n"
                  "ld.global.nc.v2.u64 {%%from, %%to}, [%%place+%zu];\n"
                  "setp.eq.u64 %%is_equal, %%from, %.*s;\nselp.b64 %%cudasep, %%to, %%cudasep, %%is_equal;\n",
                  64 - (choice + 1) * bits, bits, sizeof(Translation),
                  it->module->is_merged ? 0 : it->version * sizeof(Translation) << bits, size, pointer.at);
}

// The operand whose place the register %cudasep takes, after the instructions that this writes. May be empty.
static Span write_operand_setup(ModuleWriter *it, const PtxInstruction *instruction) {
  static const char opening[] = "{\n.reg .b64 %cudasep;\n";
  if (it->writer->translation_bits && span_is(instruction->opcode, "call")) {
    Span callee = first_name_outside_parentheses(instruction->operands);
    if (meaning_in(&it->scope, callee)) return (Span){0};
    append_bytes(it->out, opening, strlen(opening));
    write_translation(it, callee);
    return callee;
  }
  EACH_TOKEN(token, instruction->operands) {
    PtxItem *used = meaning_in(&it->scope, token);
    if (used && is_addressed(used, it->version)) {
      append_bytes(it->out, opening, strlen(opening));
      write_address_load(it, used);
      return token;
    }
    if (used && used->kind == PTX_CONSTANT && it->version == NEAR_VERSION && it->has_global_pointers) {
      append_format(it->out, "%scvta.const.u64 %%cudasep, ", opening);
      write_ptx_name(used, NEAR_VERSION, it->out);
      append_format(it->out, ";\ncvta.to.global.u64 %%cudasep, %%cudasep;\n");
      return token;
    }
  }
  return (Span){0};
}

static void write_state_space(const ModuleWriter *it, const PtxInstruction *instruction, Span *rest) {
  EACH_TOKEN(modifier, instruction->modifiers) {
    if (!span_is(modifier, ".const") || !span_is_among(instruction->opcode, "ld cvta")) continue;
    Span sources = instruction->operands;
    take_token(&sources);
    if (!it->has_global_pointers &&
        !(constants_behind(&it->scope, &it->registers, sources) & LEADS_TO_FOREIGN_CONSTANT))
      return;
    // A constant does not change while a kernel runs, so the load can be cached and moved out of loops.
    bool is_cached = span_is(instruction->opcode, "ld") && !span_has(instruction->modifiers, ".volatile");
    skip_token(it->out, rest, modifier);
    append_format(it->out, is_cached ? ".global.nc" : ".global");
  }
}

static void write_function_pointer(const ModuleWriter *it, const PtxItem *function) {
  if (function->address)
    append_format(it->out, "0x%" PRIx64, function->address);
  else
    write_ptx_name(function, version_behind_pointers(it->writer), it->out);
}

static void write_statement(ModuleWriter *it, Span statement) {
  PtxInstruction instruction = instruction_of(statement);
  enter_statement(&it->scope, &instruction);
  if (it->version == PORTABLE_VERSION && span_is(instruction.opcode, ".loc")) return;
  Span replaced = write_operand_setup(it, &instruction);
  write_state_space(it, &instruction, &statement);
  EACH_TOKEN(token, instruction.operands) {
    const PtxItem *used = meaning_in(&it->scope, token);
    if (!used && token.at != replaced.at) continue;
    skip_token(it->out, &statement, token);
    if (!used || token.at == replaced.at)
      append_format(it->out, "%%cudasep");
    else if (used->kind == PTX_FUNCTION && !is_called_by(&instruction, token))
      write_function_pointer(it, used);
    else
      write_ptx_name(used, it->version, it->out);
  }
  append_span(it->out, statement);
  append_bytes(it->out, "\n}\n", replaced.at ? 3 : statement.end[-1] != '\n');
}

static void write_body(ModuleWriter *it, const PtxItem *function) {
  if (it->version == PORTABLE_VERSION && !can_be_portable(function)) {
    append_format(it->out, "{\ncall " REFUSAL_NAME ", ();\ntrap;\n}\n");
    it->writer->has_refusal = true;
    return;
  }
  if (!it->has_global_pointers) trace_constant_pointers(function, &it->registers);
  EACH_STATEMENT(statement, function->body) write_statement(it, statement);
  map_clear(&it->registers);
}

// Variables

static void write_patched_value(ModuleWriter *it, const PtxItem *variable, const PtxValue *value) {
  append_format(it->out, "0x%" PRIx64, is_name_token(value->text) ? UNFILLED_SLOT : 0);
  if (value->is_later_byte) return;
  PtxPatch *patch = CREATE(PtxPatch);
  *patch =
      (PtxPatch){variable, it->version, value->offset, slot_of(it->writer, value->pointee), value->addend};
  append_pointer(&it->writer->patches, patch);
}

// In a packed structure, each of eight values is a mask such as 0xFF00(name), which picks one byte.
static void write_known_value(ModuleWriter *it, const PtxValue *value) {
  uint64_t address = value->pointee->address + (uint64_t)value->addend;
  Span text = value->text, mask = take_token(&text);
  if (!is_name_token(mask)) address = address >> 4 * (span_size(mask) - strlen("0xFF")) % 64 & 0xff;
  append_format(it->out, "0x%" PRIx64, address);
}

static void write_initializer(ModuleWriter *it, const PtxItem *variable) {
  Span rest = variable->body;
  append_format(it->out, "=");
  for (PtxValue value = {0}; variable->mentions.count && next_ptx_value(variable, &value);) {
    if (value.pointee && (value.pointee->address || is_addressed(value.pointee, it->version))) {
      skip_token(it->out, &rest, value.text);
      if (it->module->is_merged)
        write_known_value(it, &value);
      else
        write_patched_value(it, variable, &value);
      continue;
    }
    EACH_TOKEN(token, value.text) {
      if (!value.pointee || meaning_in(&it->scope, token) != value.pointee) continue;
      bool becomes_generic =
          value.pointee->kind == PTX_CONSTANT && it->has_global_pointers && !value.is_generic;
      skip_token(it->out, &rest, token);
      append_format(it->out, "%s", becomes_generic ? "generic(" : "");
      write_ptx_name(value.pointee,
                     value.pointee->kind == PTX_FUNCTION ? version_behind_pointers(it->writer) : it->version,
                     it->out);
      append_format(it->out, "%s", becomes_generic ? ")" : "");
    }
  }
  append_span(it->out, rest);
}

// Items

static void write_head(const PtxItem *item, PtxLinkage linkage, PtxVersion version, GrowingText *out) {
  static const char *const linkages[] = {"", ".extern ", ".weak ", ".visible "};
  Span rest = item->head;
  append_format(out, "%s", linkages[linkage]);
  if (item->kind == PTX_CONSTANT && version == PORTABLE_VERSION) {
    take_token(&rest);
    append_format(out, ".global");
  }
  // A kernel's declaration ends with its parameters.
  const char *parenthesis = memrchr(rest.at, ')', span_size(rest));
  if (item->kind == PTX_KERNEL && linkage == PTX_EXTERN && parenthesis) rest.end = parenthesis + 1;
  skip_token(out, &rest, item->name);
  write_ptx_name(item->meaning, version, out);
  append_span(out, rest);
}

void write_ptx_declaration(const PtxItem *function, PtxVersion version, GrowingText *out) {
  write_head(function, PTX_EXTERN, version, out);
  append_format(out, ";\n");
}

static void write_symbol(ModuleWriter *it, const PtxItem *item) {
  const PtxItem *meaning = item->meaning, *own = map_get(&it->module->names, span_hash(item->name));
  bool is_whole = it->module->is_kept_whole && it->version == NEAR_VERSION;
  bool is_defined_here = own->is_definition && (own == meaning || is_whole);
  if (is_addressed(meaning, it->version) &&
      !(is_defined_here && it->version == NEAR_VERSION && (is_whole || meaning->keeps_definition)))
    return;
  if (item->is_first && it->version == NEAR_VERSION && it->writer->has_portable_versions &&
      meaning->is_pointed_to)
    write_ptx_declaration(item, PORTABLE_VERSION, it->out);
  if (!is_defined_here && meaning->is_definition) {
    if (item->is_first) write_ptx_declaration(item, it->version, it->out);
    return;
  }
  bool is_exported = it->version == PORTABLE_VERSION && meaning->is_pointed_to;
  write_head(item, is_exported ? PTX_WEAK : item->linkage, it->version, it->out);
  if (item->kind <= PTX_FUNCTION && item->is_definition) {
    write_body(it, item);
    return;
  }
  if (item->body.at && !meaning->is_foreign) write_initializer(it, item);
  append_format(it->out, ";\n");
}

// Whatever other modules can name is weak, since the texts of two libraries may both have it.
void write_merged_item(PtxWriter *writer, const PtxItem *item, bool only_declares, GrowingText *out) {
  ModuleWriter it = {.writer = writer,
                     .module = item->module,
                     .version = PORTABLE_VERSION,
                     .out = out,
                     .has_global_pointers = true,
                     .scope.module = item->module};
  write_head(item, item->linkage == PTX_VISIBLE ? PTX_WEAK : item->linkage, it.version, out);
  if (item->body.at && !only_declares && item->kind == PTX_FUNCTION) {
    write_body(&it, item);
    return;
  }
  if (item->body.at && !only_declares) write_initializer(&it, item);
  append_format(out, ";\n");
}

static bool is_wanted_directive(const ModuleWriter *it, const PtxItem *directive) {
  if (it->version == PORTABLE_VERSION && (directive->kind == PTX_DEBUG_DIRECTIVE || directive->calls.count))
    return false;
  EACH_POINTER(const PtxItem, named, directive->calls)
    if (!named->is_needed[NEAR_VERSION]) return false;
  return true;
}

void write_ptx_header(const PtxModule *module, GrowingText *out) {
  Span rest = module->header, comma = {0};
  EACH_TOKEN(token, module->header) {
    if (span_is(token, "debug")) skip_token(out, &rest, (Span){comma.at, token.end});
    comma = token;
  }
  append_span(out, rest);
}

// The linker wants a definition for each declaration, so a module declares only what `items` use.
static void declare_tables(const GrowingText *items, GrowingText *out) {
  static const struct {
    const char *before, *name, *after;
  } tables[] = {{".global .align 8 .u64", ADDRESSES_NAME, "[]"},
                {".const .align 8 .u64", BANK_ADDRESSES_NAME, "[]"},
                {".global .align 16 .u64", TRANSLATIONS_NAME, "[]"},
                {".func", REFUSAL_NAME, "()"}};
  for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
    if (span_has((Span){items->data, items->data + items->size}, tables[i].name))
      append_format(out, ".extern %s %s%s;\n", tables[i].before, tables[i].name, tables[i].after);
}

void write_ptx_module(PtxWriter *writer, const PtxModule *module, PtxVersion version, GrowingText *out) {
  GrowingText items = {0};
  ModuleWriter it = {
      .writer = writer, .module = module, .version = version, .out = &items, .scope.module = module};
  it.has_global_pointers = version == PORTABLE_VERSION || !can_tell_constants_apart(module);
  append_format(&items, "\n");
  EACH_POINTER(const PtxItem, item, module->items) {
    if (item->kind < PTX_DIRECTIVE && item->meaning->is_needed[version]) write_symbol(&it, item);
    if (item->kind < PTX_DIRECTIVE || !is_wanted_directive(&it, item)) continue;
    append_span(&items, item->head);
    append_format(&items, "\n");
  }
  if (version == NEAR_VERSION)
    append_span(out, module->header);
  else
    write_ptx_header(module, out);
  declare_tables(&items, out);
  append_bytes(out, items.data, items.size);
  carried_free(items.data);
}

bool must_be_rewritten(const PtxWriter *writer, const PtxModule *module) {
  EACH_POINTER(const PtxItem, item, module->items) {
    if (item->is_replaced || item->meaning->is_foreign ||
        (item->calls_indirectly && writer->translation_bits) ||
        (item->meaning->is_pointed_to && writer->has_portable_versions))
      return true;
  }
  return module->converts_to_constant;
}
