#include "runtime/ptx/tokens.h"

#include <string.h>

bool span_is(Span span, const char *text) {
  return span_size(span) == strlen(text) && !memcmp(span.at, text, span_size(span));
}

bool span_is_among(Span span, const char *words) {
  for (size_t length; *words; words += length + (words[length] == ' ')) {
    length = strcspn(words, " ");
    if (span_size(span) == length && !memcmp(span.at, words, length)) return true;
  }
  return false;
}

bool span_has(Span span, const char *text) {
  return span.at && memmem(span.at, span_size(span), text, strlen(text));
}

uint64_t span_hash(Span span) { return hash_of_bytes(span.at, span_size(span)); }

// Not <ctype.h>, whose answers depend on the program's locale.
static bool starts_name(char c) {
  return ((c | ' ') >= 'a' && (c | ' ') <= 'z') || c == '_' || c == '$' || c == '%';
}
static bool continues_name(char c) { return starts_name(c) || (c >= '0' && c <= '9'); }

bool is_name_token(Span token) { return span_size(token) && starts_name(*token.at); }

static const char *end_of_next(Span rest, const char *text) {
  const char *found = memmem(rest.at, span_size(rest), text, strlen(text));
  return found ? found + strlen(text) : rest.end;
}

static void skip_blanks(Span *rest) {
  while (rest->at < rest->end) {
    bool may_be_comment = *rest->at == '/' && span_size(*rest) > 1;
    if ((unsigned char)*rest->at <= ' ')
      rest->at++;
    else if (may_be_comment && rest->at[1] == '/')
      rest->at = end_of_next(*rest, "\n");
    else if (may_be_comment && rest->at[1] == '*')
      rest->at = end_of_next(*rest, "*/");
    else
      return;
  }
}

Span take_token(Span *rest) {
  skip_blanks(rest);
  const char *start = rest->at, *at = start + (start < rest->end);
  if (start < rest->end && *start == '"') {
    while (at < rest->end && *at != '"') at += *at == '\\' && at + 1 < rest->end ? 2 : 1;
    at += at < rest->end;
  } else if (start < rest->end && (*start == '.' || continues_name(*start))) {
    // A directive may hold "::", as ".shared::cta" does.
    while (at < rest->end && (continues_name(*at) || (*start == '.' && *at == ':'))) at++;
  }
  rest->at = at;
  return (Span){start, at};
}

Span take_rest_of_line(Span *rest) {
  const char *start = rest->at;
  rest->at = end_of_next(*rest, "\n");
  return (Span){start, rest->at};
}

Span take_statement(Span *rest) {
  Span token = take_token(rest), statement = token;
  if (!span_size(token) || *token.at == '{' || *token.at == '}') return token;
  if (span_is(token, ".loc")) return (Span){token.at, take_rest_of_line(rest).end};
  while (span_size(token) && *token.at != ';' && *token.at != ':') token = take_token(rest);
  statement.end = token.end;
  return statement;
}

PtxInstruction instruction_of(Span statement) {
  Span opcode = take_token(&statement);
  if (span_is(opcode, "@")) {
    if (span_is(take_token(&statement), "!")) take_token(&statement);
    opcode = take_token(&statement);
  }
  while (statement.at < statement.end && *statement.at == '.') take_token(&statement);
  return (PtxInstruction){opcode, {opcode.end, statement.at}, statement};
}

Span first_name_outside_parentheses(Span text) {
  int depth = 0;
  EACH_TOKEN(token, text) {
    depth += (*token.at == '(') - (*token.at == ')');
    if (!depth && is_name_token(token)) return token;
  }
  return (Span){text.end, text.end};
}
