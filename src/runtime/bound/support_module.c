#include "runtime/bound/support_module.h"

#include <inttypes.h>
#include <string.h>

static void write_address_table(const char *space, const char *name, size_t count, GrowingText *out) {
  append_format(out, ".visible %s .align 8 .u64 %s[%zu] = {", space, name, count);
  for (size_t i = 0; i < count; i++) append_format(out, "%s0x%" PRIx64, i ? ", " : "", UNFILLED_SLOT);
  append_format(out, "};\n");
}

void write_refusal(const char *text, bool declares_assert, GrowingText *out) {
  append_format(out, ".global .b8 cudasep_refusal[%zu] = {", strlen(text) + 1);
  for (const char *at = text; *at; at++) append_format(out, "%u, ", (unsigned char)*at);
  append_format(out, "0};\n");
  if (declares_assert)
    append_format(out,
                  ".extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c, .param .b64 d, "
                  ".param .b64 e);\n");
  append_format(out,
                ".weak .func " REFUSAL_NAME "() {\n.reg .b64 %%text, %%nothing;\n"
                "cvta.global.u64 %%text, cudasep_refusal;\nadd.u64 %%nothing, %%text, %zu;\n"
                "call __assertfail, (%%text, %%nothing, 0, %%nothing, 1);\nret;\n}\n",
                strlen(text));
}

// The kernel is given a zero, and so does nothing. `body` is what the linker and the driver take it to do.
static void write_idle_kernel(const char *name, const char *body, GrowingText *out) {
  append_format(
      out,
      ".visible .entry %s(.param .u64 zero) {\n.reg .b64 %%zero;\n.reg .pred %%is_zero;\n"
      "ld.param.u64 %%zero, [zero];\nsetp.eq.u64 %%is_zero, %%zero, 0;\n@%%is_zero ret;\n%sret;\n}\n",
      name, body);
}

// Declares the parameters between the first parentheses of `list`, and appends their names to `names`.
static void declare_parameters(Span list, GrowingText *names, GrowingText *out) {
  const char *start = NULL;
  EACH_TOKEN(token, list) {
    if (span_is_among(token, ".param .reg")) start = token.at;
    if (!start || !span_is_among(token, ", )")) continue;
    Span parameter = {start, token.at}, name = first_name_outside_parentheses(parameter);
    append_format(out, "%.*s;\n", (int)span_size(parameter), parameter.at);
    append_format(names, "%s%.*s", names->size ? ", " : "", (int)span_size(name), name.at);
    start = NULL;
  }
}

static void write_call(const PtxItem *function, GrowingText *out) {
  GrowingText results = {0}, arguments = {0};
  append_format(out, "{\n");
  declare_parameters((Span){function->head.at, function->name.at}, &results, out);
  declare_parameters((Span){function->name.end, function->head.end}, &arguments, out);
  append_format(out, "call ");
  if (results.size) append_format(out, "(%s), ", results.data);
  write_ptx_name(function, PORTABLE_VERSION, out);
  append_format(out, ", (%s);\n}\n", arguments.size ? arguments.data : "");
  carried_free(results.data);
  carried_free(arguments.data);
}

// The linker works out this kernel's stack, which is what the deepest portable function needs.
static void write_stack_probe(const PtxProgram *program, GrowingText *out) {
  GrowingText calls = {0};
  EACH_POINTER(const PtxItem, function, program->pointed_to) {
    write_ptx_declaration(function, PORTABLE_VERSION, out);
    if (!span_has(function->head, ".noreturn")) write_call(function, &calls);
  }
  write_idle_kernel(STACK_PROBE_NAME, calls.size ? calls.data : "", out);
  carried_free(calls.data);
}

void write_support_module(const PtxProgram *program, const PtxModule *model, const Needs *needs,
                          const char *refusal, GrowingText *out) {
  write_ptx_header(model, out);
  write_address_table(".global", ADDRESSES_NAME, needs->slot_count, out);
  if (needs->bank_slot_count) write_address_table(".const", BANK_ADDRESSES_NAME, needs->bank_slot_count, out);
  if (needs->translation_bits)
    append_format(out, ".visible .global .align 16 .u64 " TRANSLATIONS_NAME "[%zu];\n",
                  VERSION_COUNT * sizeof(Translation) / 8 << needs->translation_bits);
  if (refusal) write_refusal(refusal, true, out);
  if (needs->has_portable_versions) write_stack_probe(program, out);
  // A context gets a buffer for printf, and a heap, when a kernel that may use one is first launched.
  if (needs->needs_output) {
    append_format(out, ".extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);\n");
    write_idle_kernel(OUTPUT_STARTER_NAME, ".reg .b32 %result;\ncall (%result), vprintf, (%zero, %zero);\n",
                      out);
  }
  if (needs->needs_heap) {
    append_format(out, ".extern .func (.param .b64 r) malloc(.param .b64 a);\n");
    write_idle_kernel(HEAP_STARTER_NAME,
                      ".reg .b64 %result;\ncall (%result), malloc, (%zero);\nst.u64 [%zero], %result;\n",
                      out);
  }
}
