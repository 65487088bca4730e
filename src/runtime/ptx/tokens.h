// Divides PTX text into tokens and statements. Nothing is copied: each result is a span of the text.
#pragma once
#include "runtime/growing.h"

typedef struct {
  const char *at, *end;
} Span;

static inline size_t span_size(Span span) { return (size_t)(span.end - span.at); }
static inline void append_span(GrowingText *text, Span span) { append_bytes(text, span.at, span_size(span)); }
CARRIED bool span_is(Span span, const char *text);
CARRIED bool span_is_among(Span span, const char *words); // separated by spaces
CARRIED bool span_has(Span span, const char *text);
CARRIED uint64_t span_hash(Span span); // as joined_hash()

// Each takes the next one off `rest`, past spaces and comments. It is empty at the end.
// A token is a name or register, a directive such as ".const", a number, a string, or one other character.
CARRIED Span take_token(Span *rest);
// A statement is an instruction or declaration with its ";", a label with its ":", a ".loc" line, or a brace.
CARRIED Span take_statement(Span *rest);
CARRIED Span take_rest_of_line(Span *rest);

CARRIED bool is_name_token(Span token); // of a symbol or a register

// In "@%p1 ld.const.u32 %r1, [%rd2];" the opcode is "ld", the modifiers are ".const.u32", and the operands
// follow. A declaration has its first directive as its opcode.
typedef struct {
  Span opcode, modifiers, operands;
} PtxInstruction;

CARRIED PtxInstruction instruction_of(Span statement);
CARRIED Span first_name_outside_parentheses(Span text); // what a call calls, or what a declaration declares

// NOLINTBEGIN(bugprone-macro-parentheses): names
#define EACH_TOKEN(token, span)                                                                              \
  for (Span token##_rest = (span), token; span_size(token = take_token(&token##_rest));)
#define EACH_STATEMENT(statement, span)                                                                      \
  for (Span statement##_rest = (span), statement; span_size(statement = take_statement(&statement##_rest));)
// NOLINTEND(bugprone-macro-parentheses)
