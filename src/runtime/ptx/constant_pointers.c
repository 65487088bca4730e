#include "runtime/ptx/constant_pointers.h"

// A map holds pointers, so each set of flags is stored as the address of its number here.
static const unsigned char constant_kinds[] = {0, 1, 2, 3};

static unsigned kinds_in_register(const Map *registers, Span name) {
  const unsigned char *kinds = map_get(registers, span_hash(name));
  return kinds ? *kinds : 0;
}

unsigned constants_behind(const PtxScope *scope, const Map *registers, Span operands) {
  unsigned kinds = 0;
  EACH_TOKEN(token, operands) {
    const PtxItem *item = meaning_in(scope, token);
    if (item && item->kind == PTX_CONSTANT)
      kinds |= item->is_foreign ? LEADS_TO_FOREIGN_CONSTANT : LEADS_TO_OWN_CONSTANT;
    if (!item && is_name_token(token)) kinds |= kinds_in_register(registers, token);
  }
  return kinds;
}

static bool names_foreign_constant(const PtxItem *item) {
  EACH_POINTER(const PtxItem, used, item->mentions)
    if (used->kind == PTX_CONSTANT && used->is_foreign) return true;
  return false;
}

typedef struct {
  PtxScope scope;
  Map *registers;
  bool has_grown, is_exact;
} PointerTrace;

static void trace_instruction(PointerTrace *trace, const PtxInstruction *instruction) {
  Span sources = instruction->operands, result = take_token(&sources);
  if (!is_name_token(instruction->opcode)) return;
  unsigned kinds = constants_behind(&trace->scope, trace->registers, sources);
  if (span_is_among(instruction->opcode, "ld ldu cvta setp")) {
    trace->is_exact &= !span_has(instruction->modifiers, ".const") ||
                       kinds != (LEADS_TO_OWN_CONSTANT | LEADS_TO_FOREIGN_CONSTANT);
  } else if (!is_name_token(result) || span_is_among(instruction->opcode, "atom call")) {
    trace->is_exact &= !(kinds & LEADS_TO_FOREIGN_CONSTANT); // it is stored, passed or taken apart
  } else if (kinds & ~kinds_in_register(trace->registers, result)) {
    map_put(trace->registers, span_hash(result),
            (void *)&constant_kinds[kinds | kinds_in_register(trace->registers, result)]);
    trace->has_grown = true;
  }
}

bool trace_constant_pointers(const PtxItem *function, Map *registers) {
  PointerTrace trace = {{.module = function->module}, registers, names_foreign_constant(function), true};
  while (trace.has_grown) {
    trace.has_grown = false;
    EACH_STATEMENT(statement, function->body) {
      PtxInstruction instruction = instruction_of(statement);
      enter_statement(&trace.scope, &instruction);
      trace_instruction(&trace, &instruction);
    }
  }
  return trace.is_exact;
}

static bool holds_pointer_into_bank(const PtxItem *variable) {
  for (PtxValue value = {0}; names_foreign_constant(variable) && next_ptx_value(variable, &value);)
    if (value.pointee && value.pointee->kind == PTX_CONSTANT && !value.is_generic) return true;
  return false;
}

bool can_tell_constants_apart(const PtxModule *module) {
  bool is_exact = !module->converts_to_constant;
  EACH_POINTER(const PtxItem, item, module->items) {
    if (!is_exact || !item->is_needed[NEAR_VERSION]) continue;
    Map registers = {0};
    is_exact = item->kind <= PTX_FUNCTION ? trace_constant_pointers(item, &registers)
                                          : !holds_pointer_into_bank(item);
    map_clear(&registers);
  }
  return is_exact;
}
