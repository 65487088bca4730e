#include "host/trace.h"

#include "host/addresses.h"

static Value address_value(uint64_t address) { return (Value){address ? ADDRESS : UNKNOWN, address}; }

static bool lies_in(const HostCode *host, AreaKind kind, uint64_t address) {
  const Area *area = host->binary ? area_at(host, address) : NULL; // objects have no GOT and no PLT
  return area && area->kind == kind;
}

static uint64_t past_stub(const HostCode *host, uint64_t address) {
  if (!host->stub_starts.count || !lies_in(host, AREA_PLT, address)) return address;
  size_t rank = rank_of(host->stub_starts, address);
  return rank ? host->stub_targets.items[rank - 1] : 0;
}

Trace start_trace(const HostCode *host, uint64_t function) {
  Bytes code = function_at(host, function);
  size_t fixup = COUNT_BEFORE(&function, host->fixups, by_address);
  return (Trace){.host = host, .code = code, .rest = code, .at = function, .next_fixup = fixup};
}

Value argument_value(const Trace *trace, int number) {
  return trace->registers[trace->host->processor->arguments[number]];
}

uint64_t address_argument(const Trace *trace, int number) {
  Value value = argument_value(trace, number);
  return value.kind == ADDRESS ? value.address : 0;
}

// Gives the instruction the address that the linker would put into it. `trace->at` is its end.
static FixupKind apply_fixups(Trace *trace, Instruction *it) {
  const HostCode *host = trace->host;
  FixupKind kind = FIXUP_NONE;
  for (; trace->next_fixup < host->fixups.count && host->fixups.items[trace->next_fixup].place < trace->at;
       trace->next_fixup++) {
    const Fixup *fixup = &host->fixups.items[trace->next_fixup];
    it->base = NO_REGISTER;
    it->absolute = false;
    it->offset = fixup->symbol + (fixup->kind == FIXUP_SLOT ? 0 : (uint64_t)fixup->addend);
    if (fixup->kind == FIXUP_RELATIVE) it->offset += trace->at - fixup->place;
    if (fixup->kind == FIXUP_SLOT || it->operand != OPERAND_MEMORY) it->operand = OPERAND_ADDRESS;
    kind = fixup->kind;
  }
  return kind;
}

// With -mcmodel=large, a position-independent function finds the GOT by adding a 64-bit constant to the
// address of one of its own labels. Says whether `number` is such a constant.
static bool is_distance_to_got(const Trace *trace, uint64_t number) {
  uint64_t function = trace->at + trace->rest.size - trace->code.size;
  uint64_t label = trace->host->got - number;
  return label - function < trace->code.size;
}

static bool uses_large_model(Trace *trace) {
  for (size_t at = 0; !trace->model && bytes_hold(trace->code, at, 8); at++)
    if (is_distance_to_got(trace, little_endian(trace->code, at, 8))) trace->model = LARGE_MODEL;
  if (!trace->model) trace->model = SMALL_MODEL;
  return trace->model == LARGE_MODEL;
}

// In a linked file, such a function goes on to add 64-bit offsets to the GOT's address. To trace it like an
// object's code, each offset is replaced by the final address, and the GOT's address counts as nothing.
static FixupKind apply_large_model(Trace *trace, Instruction *it) {
  const HostCode *host = trace->host;
  if (is_distance_to_got(trace, it->offset)) return FIXUP_GOT;
  if (!area_at(host, host->got + it->offset) || !uses_large_model(trace)) return FIXUP_NONE;
  it->offset += host->got;
  it->absolute = false;
  return FIXUP_ADDRESS;
}

// An index is taken for 0, so that an array's elements all count as its first.
static uint64_t operand_address(const Trace *trace, const Instruction *it) {
  Value base = trace->registers[it->base], index = trace->registers[it->index];
  if (base.kind == ADDRESS || base.kind == PAGE) return base.address + it->offset;
  if (base.kind == CONTENTS && it->operand == OPERAND_MEMORY &&
      (is_elsewhere(base.address) || has_address(trace->shared, base.address)))
    return ELSEWHERE + (uint32_t)it->offset % INT32_MAX;
  if (index.kind == ADDRESS) return index.address + it->offset;
  if (it->base != NO_REGISTER ||
      (it->absolute && !(trace->host->binary && has_fixed_position(trace->host->binary))))
    return 0;
  return it->offset;
}

// Where the trace remembers the value of this stack slot; NULL if the operand is not on the stack, or is not
// remembered. With `adding`, a new slot takes the place of the oldest.
static Value *spill_of(Trace *trace, const Instruction *it, bool adding) {
  if (!(trace->host->processor->frame >> it->base & 1)) return NULL;
  for (size_t i = 0; i < trace->spill_count && i < LENGTH(trace->spills); i++)
    if (trace->spills[i].base == it->base && trace->spills[i].offset == it->offset)
      return &trace->spills[i].value;
  if (!adding) return NULL;
  size_t slot = trace->spill_count++ % LENGTH(trace->spills);
  trace->spills[slot].base = it->base;
  trace->spills[slot].offset = it->offset;
  return &trace->spills[slot].value;
}

static Value operand_value(Trace *trace, const Instruction *it, uint64_t address) {
  if (it->operand == OPERAND_ADDRESS && it->partial) return (Value){PAGE, address};
  if (it->operand == OPERAND_ADDRESS && address) return address_value(address);
  if (it->operand == OPERAND_ADDRESS || it->operand == OPERAND_REGISTER) return trace->registers[it->base];
  if (it->operand == OPERAND_NONE || !it->reads) return (Value){0};
  Value base = trace->registers[it->base], index = trace->registers[it->index];
  if (base.kind == SLOT || index.kind == SLOT)
    return address_value(base.kind == SLOT ? base.address : index.address);
  if (!address) {
    const Value *spilled = spill_of(trace, it, false);
    return spilled ? *spilled : (Value){0};
  }
  return lies_in(trace->host, AREA_GOT, address) ? address_value(pointer_at(trace->host->binary, address))
                                                 : (Value){CONTENTS, address};
}

static void end_call(Trace *trace) {
  const Processor *processor = trace->host->processor;
  for (int i = 0; i < REGISTER_COUNT; i++)
    if (!(processor->preserved >> i & 1)) trace->registers[i] = (Value){0};
  trace->registers[processor->returned] = trace->returned;
  trace->in_call = false;
}

// Notes what the call will return, as far as is known. That matters for thread-local variables: code gets
// their address by passing the variable's GOT slot to __tls_get_addr, or to a TLS descriptor's function.
static void begin_call(Trace *trace, uint64_t callee) {
  const HostSymbol *import = symbol_outside_areas(trace->host, callee);
  uint64_t given = address_argument(trace, 0);
  // The function of a TLS descriptor keeps every other register.
  if (import && import->type == STT_TLS) {
    trace->registers[trace->host->processor->returned] = address_value(callee);
    return;
  }
  bool gives_thread_data = callee == given || (import && same(import->name, "__tls_get_addr"));
  if (lies_in(trace->host, AREA_GOT, given))
    trace->returned = address_value(pointer_at(trace->host->binary, given));
  else
    trace->returned = address_value(gives_thread_data ? given : 0);
  trace->in_call = true;
}

// Saves the known registers for the target of a forward branch. Compilers move a rare block, such as a
// one-time set-up, behind the function's return, where the registers of the preceding instruction mean
// nothing.
static void carry_registers(Trace *trace, uint64_t target) {
  if (target - trace->at >= trace->rest.size) return;
  for (size_t i = 0; i < trace->carried_count; i++)
    if (trace->carried[i].target == target) return;
  for (int i = 0; i < FLAGS_REGISTER && trace->carried_count < LENGTH(trace->carried); i++) {
    if (trace->registers[i].kind == UNKNOWN) continue;
    trace->carried[trace->carried_count].target = target;
    trace->carried[trace->carried_count].number = i;
    trace->carried[trace->carried_count++].value = trace->registers[i];
    if (!trace->next_target || target < trace->next_target) trace->next_target = target;
  }
}

// At the target of an earlier branch, takes in the registers that were saved for it.
static void receive_registers(Trace *trace) {
  if (trace->left) memset(trace->registers, 0, sizeof trace->registers);
  size_t kept = 0;
  trace->next_target = 0;
  for (size_t i = 0; i < trace->carried_count; i++) {
    uint64_t target = trace->carried[i].target;
    Value *value = &trace->registers[trace->carried[i].number];
    if (target == trace->at && value->kind == UNKNOWN) *value = trace->carried[i].value;
    if (target <= trace->at) continue;
    if (!trace->next_target || target < trace->next_target) trace->next_target = target;
    trace->carried[kept++] = trace->carried[i];
  }
  trace->carried_count = kept;
}

// What is known of a value that is computed from `operand` and `other`. An address plus anything is still
// that address, and a value that depends on a variable is still its contents. A status stays one only while
// nothing else is mixed in.
static Value combined_value(const Instruction *it, Value operand, Value other) {
  if (operand.kind == TO_GOT || other.kind == TO_GOT) return (Value){0};
  bool operand_decides =
      operand.kind == ADDRESS || other.kind == UNKNOWN || (operand.kind == CONTENTS && other.kind != ADDRESS);
  Value result = operand_decides ? operand : other;
  bool uses_operand = it->operand == OPERAND_MEMORY ? it->reads : it->operand != OPERAND_NONE;
  bool is_mixed =
      (uses_operand && operand.kind != STATUS) || (it->other != NO_REGISTER && other.kind != STATUS);
  return result.kind == STATUS && is_mixed ? (Value){0} : result;
}

// Puts the result into the register, the flags and the stack slot that the instruction writes.
static void keep_result(Trace *trace, const Instruction *it, uint64_t address, Value result) {
  if (it->result != NO_REGISTER) trace->registers[it->result] = result;
  if (it->sets_flags) trace->registers[FLAGS_REGISTER] = result;
  Value *spill = it->writes && !address ? spill_of(trace, it, result.kind != UNKNOWN) : NULL;
  if (spill) *spill = result;
}

bool take_step(Trace *trace, Step *step) {
  if (trace->in_call) end_call(trace);
  if (!trace->rest.size) return false;
  if (trace->next_target && trace->at >= trace->next_target) receive_registers(trace);
  Instruction it;
  trace->host->processor->decode(trace->rest, trace->at, &it);
  *step = (Step){.at = trace->at, .flow = it.flow, .is_undecodable = it.invalid};
  size_t size = it.size < trace->rest.size ? it.size : trace->rest.size;
  trace->rest = bytes_of(trace->rest.data + size, trace->rest.size - size);
  trace->at += size;
  FixupKind fixup = it.wide && trace->host->got ? apply_large_model(trace, &it) : apply_fixups(trace, &it);

  uint64_t address =
      it.operand == OPERAND_ADDRESS || it.operand == OPERAND_MEMORY ? operand_address(trace, &it) : 0;
  Value operand = operand_value(trace, &it, address);
  Value other = trace->registers[it.other];
  Value result = combined_value(&it, operand, other);
  if (fixup == FIXUP_GOT) result.kind = TO_GOT;
  if (fixup == FIXUP_SLOT_OFFSET) result.kind = SLOT;
  keep_result(trace, &it, address, result);

  bool leaves = it.flow == FLOW_CALL || it.flow == FLOW_JUMP;
  if (operand.kind == ADDRESS && (address || leaves)) address = operand.address;
  if (address && !it.partial) step->named = past_stub(trace->host, address);
  if (it.writes) {
    step->written = address;
    step->stored = result;
  }
  if (operand.kind == CONTENTS && it.result == NO_REGISTER && !it.sets_flags && !it.writes)
    step->lost = operand.address;
  if (it.flow == FLOW_BRANCH && other.kind == CONTENTS) step->tested = other.address;
  step->tests_status = it.flow == FLOW_BRANCH && other.kind == STATUS;
  if (it.flow == FLOW_CALL) begin_call(trace, step->named);
  if (it.flow == FLOW_BRANCH || it.flow == FLOW_JUMP) carry_registers(trace, step->named);
  trace->left = it.flow == FLOW_JUMP || it.flow == FLOW_RETURN;
  return true;
}

Addresses addresses_named_at_any_offset(const HostCode *host, uint64_t start) {
  Addresses named = {0};
  uint64_t end = start + function_at(host, start).size;
  for (uint64_t at = start; at < end; at++) {
    Trace trace = start_trace(host, at);
    Step step;
    if (take_step(&trace, &step) && step.named) PUSH(named, step.named);
  }
  return named;
}
