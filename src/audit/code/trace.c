#include "audit/code/trace.h"

#include "audit/code/addresses.h"
#include "base/memory.h"
#include "base/text.h"

static bool lies_in(const Section *section, uint64_t address) {
  return address - section->header.sh_addr < section->header.sh_size;
}

static Value address_value(uint64_t address) { return (Value){address ? ADDRESS : UNKNOWN, address}; }

static bool is_table_slot(const HostCode *host, uint64_t address) {
  EACH(table, host->tables)
    if (lies_in(*table, address)) return true;
  return false;
}

static uint64_t past_stub(const HostCode *host, uint64_t address) {
  EACH(stubs, host->stubs) {
    if (!lies_in(*stubs, address)) continue;
    size_t rank = rank_of(host->stub_starts, address);
    return rank ? host->stub_targets.items[rank - 1] : 0;
  }
  return address;
}

Bytes function_at(const HostCode *host, uint64_t address) {
  const Section *section = section_at(host->binary, address);
  if (!section || !(section->header.sh_flags & SHF_EXECINSTR) || !section->bytes.size) return (Bytes){0};
  uint64_t offset = address - section->header.sh_addr, size = section->bytes.size - offset;
  size_t next = rank_of(host->starts, address);
  if (next < host->starts.count && host->starts.items[next] - address < size)
    size = host->starts.items[next] - address;
  return bytes_slice(section->bytes, offset, size);
}

Trace start_trace(const HostCode *host, uint64_t function) {
  return (Trace){.host = host, .rest = function_at(host, function), .at = function};
}

uint64_t address_argument(const Trace *trace, int number) {
  Value value = trace->registers[trace->host->binary->processor->arguments[number]];
  return value.kind == ADDRESS ? value.address : 0;
}

// An index is taken for 0, so that an array's elements all count as its first.
static uint64_t operand_address(const Trace *trace, const Instruction *it) {
  Value base = trace->registers[it->base], index = trace->registers[it->index];
  if (base.kind == ADDRESS || base.kind == PAGE) return base.address + it->offset;
  if (index.kind == ADDRESS) return index.address + it->offset;
  if (it->base != NO_REGISTER || (it->absolute && !has_fixed_position(trace->host->binary))) return 0;
  return it->offset;
}

// The place that remembers a stack operand. With `adding`, the oldest makes room.
static Value *spill_of(Trace *trace, const Instruction *it, bool adding) {
  if (!(trace->host->binary->processor->frame >> it->base & 1)) return NULL;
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
  if (!address) {
    const Value *spilled = spill_of(trace, it, false);
    return spilled ? *spilled : (Value){0};
  }
  return is_table_slot(trace->host, address) ? address_value(pointer_at(trace->host->binary, address))
                                             : (Value){CONTENTS, address};
}

static void end_call(Trace *trace) {
  const Processor *processor = trace->host->binary->processor;
  for (int i = 0; i < REGISTER_COUNT; i++)
    if (!(processor->preserved >> i & 1)) trace->registers[i] = (Value){0};
  trace->registers[processor->returned] = trace->returned;
  trace->in_call = false;
}

static void begin_call(Trace *trace) {
  // A call that is given a GOT slot returns the address of that thread-local variable.
  uint64_t slot = address_argument(trace, 0);
  trace->returned =
      address_value(is_table_slot(trace->host, slot) ? pointer_at(trace->host->binary, slot) : 0);
  trace->in_call = true;
}

bool take_step(Trace *trace, Step *step) {
  if (trace->in_call) end_call(trace);
  if (!trace->rest.size) return false;
  Instruction it = trace->host->binary->processor->decode(trace->rest, trace->at);
  *step = (Step){.at = trace->at, .flow = it.flow};
  size_t size = it.size < trace->rest.size ? it.size : trace->rest.size;
  trace->rest = bytes_of(trace->rest.data + size, trace->rest.size - size);
  trace->at += size;

  uint64_t address =
      it.operand == OPERAND_ADDRESS || it.operand == OPERAND_MEMORY ? operand_address(trace, &it) : 0;
  Value operand = operand_value(trace, &it, address), other = trace->registers[it.other];
  Value result = operand.kind == ADDRESS || other.kind == UNKNOWN ? operand : other;
  if (operand.kind == CONTENTS && other.kind != ADDRESS) result = operand;
  if (it.result != NO_REGISTER) trace->registers[it.result] = result;
  if (it.sets_flags) trace->registers[FLAGS_REGISTER] = result;
  Value *spill = it.writes && !address ? spill_of(trace, &it, result.kind != UNKNOWN) : NULL;
  if (spill) *spill = result;

  bool leaves = it.flow == FLOW_CALL || it.flow == FLOW_JUMP;
  if (operand.kind == ADDRESS && (address || leaves)) address = operand.address;
  if (address && !it.partial) step->named = past_stub(trace->host, address);
  if (it.writes) step->written = address;
  if (it.flow == FLOW_BRANCH && other.kind == CONTENTS) step->tested = other.address;
  if (it.flow == FLOW_CALL) begin_call(trace);
  return true;
}

// An entry runs from the end of one indirect jump to the next, whichever linker laid it out.
static void read_stubs(HostCode *host, const Section *stubs, const HostCode *bare) {
  Trace trace = {.host = bare, .rest = stubs->bytes, .at = stubs->header.sh_addr};
  uint64_t start = trace.at;
  for (Step step; take_step(&trace, &step);) {
    if (step.flow != FLOW_JUMP || (host->stub_starts.count && start <= LAST(host->stub_starts))) continue;
    PUSH(host->stub_starts, start);
    PUSH(host->stub_targets, lies_in(stubs, step.named) ? 0 : step.named);
    start = trace.at;
  }
}

static void add_function_symbols(Addresses *starts, Symbols symbols) {
  EACH(symbol, symbols)
    if (symbol->defined && symbol->type == STT_FUNC) PUSH(*starts, symbol->value);
}

HostCode *read_host_code(const Binary *binary) {
  enum { MOST_TABLES = 8 };
  HostCode *host = NEW(HostCode);
  *host = (HostCode){.binary = binary, .starts = read_function_starts(binary->elf)};
  add_function_symbols(&host->starts, binary->symbols);
  add_function_symbols(&host->starts, read_symbols(binary->elf, SHT_SYMTAB));
  EACH(section, binary->elf->sections) {
    if (section->header.sh_flags & SHF_EXECINSTR) PUSH(host->starts, section->header.sh_addr);
    if (IS_ONE_OF(section->name, ".got", ".got.plt") && host->tables.count < MOST_TABLES)
      PUSH(host->tables, section);
  }
  sort_addresses(&host->starts);
  HostCode bare = *host;
  EACH(section, binary->elf->sections) {
    if (!starts_with(section->name, ".plt") || host->stubs.count == MOST_TABLES) continue;
    PUSH(host->stubs, section);
    read_stubs(host, section, &bare);
  }
  return host;
}
