#include "runtime/ptx/program.h"

#include <stdlib.h>

// Items

// Moves `rest` past the brace that closes the one just taken.
static void skip_block(Span *rest) {
  for (int depth = 1; depth && rest->at < rest->end;) {
    Span token = take_token(rest);
    depth += span_is(token, "{") - span_is(token, "}");
  }
}

// Returns the token that it stops after: one of `marks`, or an empty one at the end.
static Span skip_to_mark(Span *rest, const char *marks) {
  Span token;
  do {
    token = take_token(rest);
    if (span_is(token, ".pragma")) skip_to_mark(rest, ";"); // a kernel may have one before its body
  } while (span_size(token) && !(span_size(token) == 1 && span_is_among(token, marks)));
  return token;
}

static PtxKind kind_of_item(Span word) {
  return span_is(word, ".entry")                 ? PTX_KERNEL
         : span_is(word, ".func")                ? PTX_FUNCTION
         : span_is(word, ".global")              ? PTX_GLOBAL
         : span_is(word, ".const")               ? PTX_CONSTANT
         : span_is(word, ".shared")              ? PTX_SHARED
         : span_is_among(word, ".local .tex")    ? PTX_OTHER_VARIABLE
         : span_is_among(word, ".file .section") ? PTX_DEBUG_DIRECTIVE
                                                 : PTX_DIRECTIVE;
}

static void read_directive(PtxItem *item, Span word, Span *rest) {
  if (span_is(word, ".file"))
    take_rest_of_line(rest);
  else if (span_is(skip_to_mark(rest, "; {"), "{"))
    skip_block(rest);
  item->head.end = rest->at;
}

static void read_symbol(PtxItem *item, Span *rest) {
  bool is_code = item->kind <= PTX_FUNCTION;
  Span mark = skip_to_mark(rest, is_code ? "; {" : "; =");
  item->head.end = mark.at;
  item->name = first_name_outside_parentheses(item->head);
  if (span_is(mark, "{")) {
    skip_block(rest);
    item->body = (Span){mark.at, rest->at};
  } else if (span_is(mark, "=")) {
    item->body = (Span){mark.end, skip_to_mark(rest, ";").at};
  }
  item->is_definition = is_code ? item->body.at != NULL : item->linkage != PTX_EXTERN;
  uint64_t hash = span_hash(item->name);
  item->is_first = !map_get(&item->module->names, hash);
  if (item->is_first || item->is_definition) map_put(&item->module->names, hash, item);
}

static void read_item(PtxModule *module, Span word, Span *rest) {
  PtxItem *item = CREATE(PtxItem);
  item->module = module;
  item->linkage = span_is(word, ".extern")               ? PTX_EXTERN
                  : span_is_among(word, ".weak .common") ? PTX_WEAK
                  : span_is(word, ".visible")            ? PTX_VISIBLE
                                                         : PTX_LOCAL;
  if (item->linkage != PTX_LOCAL) word = take_token(rest);
  item->kind = kind_of_item(word);
  item->head.at = word.at;
  if (item->kind >= PTX_DIRECTIVE)
    read_directive(item, word, rest);
  else
    read_symbol(item, rest);
  append_pointer(&module->items, item);
}

PtxModule *add_ptx_module(PtxProgram *program, const char *text, size_t number) {
  PtxModule *module = CREATE(PtxModule);
  module->number = number;
  Span rest = {text, text + __builtin_strlen(text)};
  module->converts_to_constant = span_has(rest, "cvta.to.const");
  for (Span word; span_size(word = take_token(&rest));) {
    if (!span_is_among(word, ".version .target .address_size")) {
      read_item(module, word, &rest);
      continue;
    }
    if (!module->header.at) module->header.at = word.at;
    module->header.end = take_rest_of_line(&rest).end;
  }
  module->is_for_debugging = span_has(module->header, "debug");
  append_pointer(&program->modules, module);
  return module;
}

// Names

void enter_statement(PtxScope *scope, const PtxInstruction *instruction) {
  Span opcode = instruction->opcode;
  scope->depth += span_is(opcode, "{") - span_is(opcode, "}");
  for (PointerList *hidden = &scope->hidden; hidden->count; hidden->count--) {
    PtxItem *last = hidden->items[hidden->count - 1];
    if (last->hidden_from <= scope->depth) break;
    last->hidden_from = 0;
  }
  if (!scope->depth) {
    carried_free((void *)scope->hidden.items);
    scope->hidden = (PointerList){0};
  }
  if (*opcode.at != '.' || !span_is_among(opcode, ".reg .local .param .shared .const .global")) return;
  EACH_TOKEN(token, instruction->operands) {
    PtxItem *item = meaning_in(scope, token);
    if (!item) continue;
    item->hidden_from = scope->depth;
    append_pointer(&scope->hidden, item);
  }
}

PtxItem *meaning_in(const PtxScope *scope, Span token) {
  if (!is_name_token(token) || *token.at == '%') return NULL;
  const PtxItem *item = map_get(&scope->module->names, span_hash(token));
  return item && !item->meaning->hidden_from ? item->meaning : NULL;
}

bool is_called_by(const PtxInstruction *instruction, Span token) {
  return span_is(instruction->opcode, ".calltargets") ||
         (span_is(instruction->opcode, "call") &&
          first_name_outside_parentheses(instruction->operands).at == token.at);
}

static size_t size_of_values(const PtxItem *variable) {
  EACH_TOKEN(token, variable->head) {
    if (span_is_among(token, ".b64 .u64 .s64 .f64")) return 8;
    if (span_is_among(token, ".b32 .u32 .s32 .f32")) return 4;
    if (span_is_among(token, ".b16 .u16 .s16 .f16")) return 2;
  }
  return 1;
}

// Not strtoll, which has a newer symbol in newer C libraries.
static int64_t value_of_number(Span token) {
  bool is_hexadecimal = span_size(token) > 2 && (token.at[1] | ' ') == 'x';
  uint64_t value = 0;
  for (const char *at = is_hexadecimal ? token.at + 2 : token.at; at < token.end && *at != 'U'; at++)
    value = value * (is_hexadecimal ? 16 : 10) + (uint64_t)(*at <= '9' ? *at - '0' : (*at | ' ') - 'a' + 10);
  return (int64_t)(value & INT64_MAX);
}

// A value looks like 7, name, generic(name)+8 or 0xFF00(generic(name)+8).
bool next_ptx_value(const PtxItem *variable, PtxValue *value) {
  bool is_first = !value->text.at;
  Span rest = {is_first ? variable->body.at : value->text.end, variable->body.end}, token;
  *value = (PtxValue){.offset = is_first ? 0 : value->offset + size_of_values(variable)};
  do token = take_token(&rest);
  while (span_is_among(token, "{ } ,"));
  Span first = value->text = token;
  for (; span_size(token) && !span_is_among(token, "} ,"); token = take_token(&rest)) {
    value->text.end = token.end;
    if (span_is(token, "generic") && *token.end == '(')
      value->is_generic = true;
    else if (is_name_token(token))
      value->pointee = meaning_in(&(PtxScope){.module = variable->module}, token);
    else if (value->pointee && *token.at >= '0' && *token.at <= '9')
      value->addend = token.at[-1] == '-' ? -value_of_number(token) : value_of_number(token);
  }
  value->is_later_byte =
      value->pointee && !is_name_token(first) && !span_is_among(first, "0xFF 0xff 0XFF 255");
  return span_size(first);
}

static void add_use(PointerList *uses, PtxItem *used) {
  if (!uses->count || uses->items[uses->count - 1] != used) append_pointer(uses, used);
}

static void find_uses_in_code(PtxItem *item) {
  PtxScope scope = {.module = item->module};
  EACH_STATEMENT(statement, item->body) {
    PtxInstruction instruction = instruction_of(statement);
    enter_statement(&scope, &instruction);
    item->declares_shared_memory |= span_is(instruction.opcode, ".shared");
    bool has_callee = false;
    EACH_TOKEN(token, instruction.operands) {
      PtxItem *used = meaning_in(&scope, token);
      bool is_callee = used && is_called_by(&instruction, token);
      has_callee |= is_callee;
      if (used) add_use(is_callee ? &item->calls : &item->mentions, used);
    }
    item->calls_indirectly |= span_is(instruction.opcode, "call") && !has_callee;
  }
}

static void find_uses(PtxItem *item) {
  if (item->kind <= PTX_FUNCTION) {
    find_uses_in_code(item);
    return;
  }
  EACH_TOKEN(token, item->kind == PTX_DIRECTIVE ? item->head : item->body) {
    PtxItem *used = meaning_in(&(PtxScope){.module = item->module}, token);
    if (used) add_use(item->kind == PTX_DIRECTIVE ? &item->calls : &item->mentions, used);
  }
}

static int rank_of(const PtxItem *item) {
  return !item->is_definition ? 0 : item->linkage == PTX_WEAK ? 1 : 2;
}

void resolve_ptx_names(PtxProgram *program) {
  EACH_POINTER(PtxModule, module, program->modules)
    EACH_POINTER(PtxItem, item, module->items) {
      if (item->linkage == PTX_LOCAL) continue;
      const PtxItem *known = map_get(&program->externals, span_hash(item->name));
      if (!known || rank_of(item) > rank_of(known)) map_put(&program->externals, span_hash(item->name), item);
    }
  EACH_POINTER(PtxModule, module, program->modules)
    EACH_POINTER(PtxItem, item, module->items) {
      PtxItem *own = item->kind >= PTX_DIRECTIVE ? item : map_get(&module->names, span_hash(item->name));
      bool is_local = own->linkage == PTX_LOCAL || item->kind == PTX_SHARED;
      item->meaning = is_local ? own : map_get(&program->externals, span_hash(item->name));
    }
  EACH_POINTER(PtxModule, module, program->modules)
    EACH_POINTER(PtxItem, item, module->items) {
      find_uses(item);
      bool is_alias = item->kind == PTX_DIRECTIVE && item->calls.count == 2;
      if (is_alias) append_pointer(&((PtxItem *)item->calls.items[0])->calls, item->calls.items[1]);
    }
}

void free_ptx_program(PtxProgram *program) {
  EACH_POINTER(PtxModule, module, program->modules) {
    EACH_POINTER(PtxItem, item, module->items) {
      carried_free((void *)item->calls.items);
      carried_free((void *)item->mentions.items);
      carried_free(item);
    }
    carried_free((void *)module->items.items);
    map_clear(&module->names);
    carried_free(module);
  }
  carried_free((void *)program->modules.items);
  carried_free((void *)program->pointed_to.items);
  map_clear(&program->externals);
}

// Needs

bool is_addressed(const PtxItem *variable, PtxVersion version) {
  if (!is_ptx_variable(variable)) return false;
  return variable->is_foreign ||
         (version == PORTABLE_VERSION && (variable->has_one_copy || !variable->is_definition));
}

bool can_be_portable(const PtxItem *function) {
  if (function->module->is_merged) return !function->is_refused;
  EACH_POINTER(const PtxItem, callee, function->calls)
    if (!callee->is_definition && !span_is_among(callee->name, "vprintf malloc free __assertfail"))
      return false;
  EACH_POINTER(const PtxItem, used, function->mentions)
    if (used->kind == PTX_SHARED || used->kind == PTX_KERNEL) return false;
  return !function->declares_shared_memory;
}

static void note_address_of(PtxProgram *program, PtxItem *item) {
  if (item->kind != PTX_FUNCTION || !item->is_definition || item->is_pointed_to) return;
  item->is_pointed_to = true;
  append_pointer(&program->pointed_to, item);
}

static void add_whole_module(PointerList *pending, PtxModule *module) {
  if (module->is_kept_whole) return;
  module->is_kept_whole = true;
  EACH_POINTER(PtxItem, item, module->items) {
    append_pointer(pending, item);
    append_pointer(pending, item->meaning);
  }
}

void require_item(PtxProgram *program, PtxItem *item, PtxVersion version) {
  PointerList pending = {0};
  append_pointer(&pending, item);
  while (pending.count) {
    item = pending.items[--pending.count];
    if (item->is_needed[version]) continue;
    item->is_needed[version] = true;
    item->module->is_needed[version] |= item->is_definition && !is_addressed(item, version);
    if (is_addressed(item, version) || (version == PORTABLE_VERSION && !can_be_portable(item))) continue;
    program->needs_indirect_calls |= item->calls_indirectly;
    EACH_POINTER(PtxItem, callee, item->calls) append_pointer(&pending, callee);
    EACH_POINTER(PtxItem, used, item->mentions) {
      note_address_of(program, used);
      append_pointer(&pending, used);
    }
    if (version == NEAR_VERSION && item->is_definition && item->module->is_for_debugging)
      add_whole_module(&pending, item->module);
  }
  carried_free((void *)pending.items);
}

void require_module(PtxProgram *program, PtxModule *module) {
  module->is_needed[NEAR_VERSION] = true;
  EACH_POINTER(PtxItem, item, module->items)
    if (!item->is_replaced) require_item(program, item->meaning, NEAR_VERSION);
}

void require_address_of(PtxProgram *program, PtxItem *function) {
  note_address_of(program, function);
  require_item(program, function, NEAR_VERSION);
}
