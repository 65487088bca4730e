#include "link/joined/ptx_hints.h"

#include <stdlib.h>

enum { BLOCK_SIZE = 16 };

// Shared memory

// The token after the first `word`. It is empty if there is none.
static Span token_after(Span text, const char *word) {
  for (Span token; span_size(token = take_token(&text));)
    if (span_is(token, word)) break;
  return take_token(&text);
}

// 0 for all but a small decimal number.
static long number_in(Span token) {
  const char *text = text_of_span(token);
  return *text != '0' && strlen(text) < 10 && strspn(text, "0123456789") == strlen(text)
             ? strtol(text, NULL, 10)
             : 0;
}

// The compiler writes each array or structure as in ".shared .align 4 .b8 tile[1024]". 0 for anything else.
static long size_of_shared_array(Span declaration) {
  bool is_array = span_is(token_after(declaration, ".shared"), ".align") &&
                  span_size(token_after(declaration, ".b8")) && !span_size(token_after(declaration, ","));
  return is_array ? number_in(token_after(declaration, "[")) : 0;
}

bool declares_shared_blocks(Span declaration) {
  long size = size_of_shared_array(declaration);
  return size && size % BLOCK_SIZE == 0;
}

void put_aligned_declaration(Buffer *text, Span declaration) {
  Span alignment = token_after(declaration, ".align");
  if (size_of_shared_array(declaration) && number_in(alignment) && number_in(alignment) < BLOCK_SIZE) {
    put_span(text, (Span){declaration.at, alignment.at});
    PUT_LITERAL(text, "16");
    declaration.at = alignment.end;
  }
  put_span(text, declaration);
}

static size_t count_shared_declarations(const PtxItem *function) {
  size_t count = 0;
  EACH_STATEMENT(statement, function->body) count += span_is(instruction_of(statement).opcode, ".shared");
  return count;
}

// Addresses of constants

typedef struct {
  unsigned writes;
  const PtxItem *constant; // if the register is set to `offset` bytes into it
  long offset;
} Register;

static Register *register_named(Table *registers, Span name) {
  return TABLE_ITEM(registers, text_of_span(name), Register);
}

// Takes the first operand off `operands`. It may be a list in braces.
static Span take_operand(Span *operands) {
  Span operand = {operands->at, operands->at};
  int depth = 0;
  for (Span token; span_size(token = take_token(operands)); operand.end = token.end) {
    depth += span_is_among(token, "{ [ (") - span_is_among(token, "} ] )");
    if (!depth && span_is_among(token, ", ;")) break;
  }
  return operand;
}

static Span only_token_of(Span operand) {
  Span token = take_token(&operand);
  return span_size(take_token(&operand)) ? (Span){token.at, token.at} : token;
}

// It counts a store's address as written too, which only means that such a register is left alone.
static void count_writes(Table *registers, const PtxItem *function) {
  EACH_STATEMENT(statement, function->body) {
    Span operands = instruction_of(statement).operands;
    EACH_TOKEN(token, take_operand(&operands))
      if (is_name_token(token)) register_named(registers, token)->writes++;
  }
}

// For "mov.u64 %rd1, table;", and then for "add.s64 %rd2, %rd1, 64;".
static void note_address(Table *registers, const PtxScope *scope, PtxInstruction instruction) {
  Span result = only_token_of(take_operand(&instruction.operands)),
       source = only_token_of(take_operand(&instruction.operands)),
       addend = only_token_of(take_operand(&instruction.operands));
  if (!is_name_token(result) || !is_name_token(source) || register_named(registers, result)->writes != 1)
    return;
  const PtxItem *named = meaning_in(scope, source);
  Register from = *register_named(registers, source);
  if (span_is(instruction.opcode, "mov") && span_is(instruction.modifiers, ".u64") && named &&
      named->kind == PTX_CONSTANT)
    *register_named(registers, result) = (Register){1, named, 0};
  if (span_is(instruction.opcode, "add") && span_is(instruction.modifiers, ".s64") && number_in(addend))
    *register_named(registers, result) = (Register){1, from.constant, from.offset + number_in(addend)};
}

static void put_addresses_again(Buffer *text, Table *registers, const PtxScope *scope, Span operands) {
  take_operand(&operands);
  EACH_TOKEN(token, operands) {
    const char *name = text_of_span(token);
    const Register *known = table_get(registers, name);
    if (!known || !known->constant || meaning_in(scope, known->constant->name) != known->constant) continue;
    const char *setting = format("mov.u64 %s, %s;\nadd.s64 %s, %s, %ld;\n", name,
                                 text_of_span(known->constant->name), name, name, known->offset);
    put_bytes(text, bytes_of_text(setting));
  }
}

void put_hinted_body(Buffer *text, const PtxItem *function, bool aligns_shared) {
  Table registers = {0};
  PtxScope scope = {.module = function->module};
  bool names_constant = false;
  EACH_POINTER(const PtxItem, used, function->mentions) names_constant |= used->kind == PTX_CONSTANT;
  if (names_constant) count_writes(&registers, function);
  bool has_one_array = function->declares_shared_memory && count_shared_declarations(function) == 1;
  const char *written = function->body.at;
  EACH_STATEMENT(statement, function->body) {
    PtxInstruction instruction = instruction_of(statement);
    enter_statement(&scope, &instruction);
    put_span(text, (Span){written, statement.at});
    written = statement.end;
    if (names_constant && span_is_among(instruction.opcode, "mov add")) {
      put_addresses_again(text, &registers, &scope, instruction.operands);
      note_address(&registers, &scope, instruction);
    }
    if (aligns_shared && span_is(instruction.opcode, ".shared") &&
        (has_one_array || declares_shared_blocks(statement)))
      put_aligned_declaration(text, statement);
    else
      put_span(text, statement);
  }
}
