#include "link/joined/pointer_list.h"

#include "base/file.h"
#include "base/scratch.h"
#include "device/names.h"
#include "format/cubin.h"
#include "link/joined/optimized_ptx.h"
#include "link/joined/spans.h"
#include "link/nvidia/recipe.h"
#include "runtime/bound/image_source.h"
#include "runtime/ptx/entry.h"
#include "runtime/ptx/writer.h"

static bool uses_pointers(const Module *module) {
  return !is_partly_linked(module->object) &&
         ANY_REF(symbol, users_symbols(module),
                 symbol->calls_indirectly || (symbol->address_taken && symbol->kind == DEVICE_FUNCTION));
}

// The list, for one architecture

// nvcc puts the module's id into a static function's name. clang does not, so two may be alike.
static bool has_unique_name(const char *function) {
  return starts_with(function, "_") && !MATCHES_ONE_OF(function, "_ZL*", "_ZZL*", "*_GLOBAL__N_1*");
}

static bool is_plain_vtable(const PtxItem *item) {
  return item->kind == PTX_GLOBAL && span_has(item->name, "_ZTV");
}

static void list_function(GrowingText *out, const PtxItem *function) {
  write_ptx_declaration(function, NEAR_VERSION, out);
  append_format(out, ".weak .global .align 8 .u64 " POINTER_LIST_NAME "_%s = %s;\n",
                digest_name(digest_of_text(text_of_span(function->name))), text_of_span(function->name));
}

// Adds the static ones among them to `statics`.
static void list_functions(GrowingText *out, const PtxProgram *program, Table *statics) {
  Table listed = {0};
  for (int is_for_vtables = 1; is_for_vtables >= 0; is_for_vtables--)
    EACH_ITEM(item, program)
      EACH_POINTER(const PtxItem, used, item->mentions) {
        if (used->kind != PTX_FUNCTION || is_plain_vtable(item) != is_for_vtables) continue;
        const char *name = text_of_span(used->name);
        if (!table_add(&listed, name, NULL) || is_for_vtables || is_supplied_by_toolkit(name) ||
            (used->linkage == PTX_LOCAL && !has_unique_name(name)))
          continue;
        if (used->linkage == PTX_LOCAL) table_add(statics, name, NULL);
        list_function(out, used);
      }
}

// nvlink gives a kernel the registers of each function that has the prototype of one of its indirect calls.
static void add_function_with_32_registers(GrowingText *out, Span prototype, const char *name) {
  enum { LIVE_VALUES = 27 };
  int depth = 0, parameters = 0;
  append_format(out, ".weak .func");
  EACH_TOKEN(token, prototype) {
    depth += span_is(token, "(") - span_is(token, ")");
    if (span_is(token, "_"))
      append_format(out, " %s", depth ? format("parameter%d", parameters++) : name);
    else if (!span_is(token, ";"))
      append_format(out, " %s", text_of_span(token));
  }
  append_format(out, "\n{\n.reg .b32 %%value<%d>;\n.reg .b64 %%place;\nmov.u64 %%place, 0;\n", LIVE_VALUES);
  for (int i = 0; i < LIVE_VALUES; i++)
    append_format(out, "ld.volatile.global.u32 %%value%d, [%%place];\n", i);
  for (int i = 0; i < LIVE_VALUES; i++)
    append_format(out, "st.volatile.global.u32 [%%place], %%value%d;\n", i);
  append_format(out, "ret;\n}\n.weak .global .align 8 .u64 " POINTER_LIST_NAME "%s = %s;\n", name, name);
}

static void reserve_registers(GrowingText *out, const PtxProgram *program) {
  Table seen = {0};
  EACH_ITEM(item, program)
    EACH_STATEMENT(statement, item->calls_indirectly ? item->body : (Span){0}) {
      PtxInstruction instruction = instruction_of(statement);
      if (!span_is(instruction.opcode, ".callprototype") || span_has(statement, "[]")) continue;
      const char *name = format("__cudasep_reserve_%s", digest_name(digest_of_text(text_of_span(statement))));
      if (table_add(&seen, name, NULL)) add_function_with_32_registers(out, instruction.operands, name);
    }
}

// A lower limit would make nvlink refuse the kernel.
static bool allows_32_registers(Modules modules) {
  EACH(module, modules)
    EACH_REF(code, module->codes) {
      CubinContents cubin =
          is_readable_cubin(code) ? read_cubin_contents(module->file, code) : (CubinContents){0};
      for (size_t i = 0; i < cubin.symbols.count; i++)
        if (cubin.resources[i].register_limit && cubin.resources[i].register_limit < 32) return false;
    }
  return true;
}

typedef struct {
  Modules users; // of pointers
  bool reserves_registers;
  Table statics;
} Listing;

// With no PTX for the architecture the list is empty, but the link still needs code of it.
static GrowingText list_for(Listing *listing, unsigned architecture, uint32_t version,
                            const PtxProgram *program) {
  GrowingText text = {0};
  append_format(&text, ".version %u.%u\n.target sm_%u\n.address_size 64\n", version >> 16, version & 0xffff,
                architecture);
  list_functions(&text, program, &listing->statics);
  if (listing->reserves_registers) reserve_registers(&text, program);
  return text;
}

// The module

static void add_forms(Listing *listing, Arch arch, bool is_machine_code, uint32_t version,
                      const DeviceLink *link, Buffer *entries) {
  PtxProgram program = ptx_program_of(listing->users, arch.number);
  GrowingText text = list_for(listing, arch.number, version, &program), fatbin = {0};
  if (is_machine_code) {
    const char *cubin = scratch_path("pointers.cubin"),
               *source = scratch_file("pointers.ptx", bytes_of(text.data, text.size));
    const Recipe *recipe = recipe_for(link->toolkit, device_link_flags(link->nvcc_line));
    run_or_exit((Command){.argv = STRINGS(tool_of_toolkit(recipe, "ptxas"), "-c", "-w", "-maxrregcount=32",
                                          format("-arch=sm_%u", arch.number), source, "-o", cubin),
                          .environment = recipe->environment});
    Bytes code = map_file(cubin);
    add_cubin_to_fatbin(&fatbin, code.data, code.size, arch.number);
  } else {
    PtxEntry entry = {.architecture = arch.number, .version = version, .flags = ENTRY_IS_FOR_LINUX};
    fatbin.data =
        fatbin_of_ptx((PtxEntry[]){with_assembler_options(entry, "--compile-only -maxrregcount=32")}, &text);
  }
  put_bytes(entries, bytes_from(bytes_of(fatbin.data, size_of_fatbin(fatbin.data)), FATBIN_HEADER_SIZE));
}

ListedPointers list_pointers(Modules modules, const DeviceLink *link) {
  Listing listing = {.users = FILTER(Modules, module, modules, uses_pointers(module))};
  uint32_t version = 0;
  EACH(module, listing.users)
    EACH_REF(code, module->codes)
      if (code->kind == CODE_PTX && (code->major << 16 | code->minor) > version)
        version = code->major << 16 | code->minor;
  if (!version) return (ListedPointers){0};
  listing.reserves_registers = allows_32_registers(modules);
  Buffer entries = {0};
  Table forms = {0};
  EACH(module, listing.users)
    EACH_REF(code, module->codes)
      if (code->kind <= CODE_CUBIN &&
          table_add(&forms, code_name(code->kind, (Arch){code->arch.number, 0}), NULL))
        add_forms(&listing, code->arch, code->kind == CODE_CUBIN, version, link, &entries);
  Bytes fatbin = fatbin_of_entries(contents_of(entries));
  const char *id = format("_cudasep_pointers_%s", digest_name(digest_of(fatbin)));
  return (ListedPointers){new_module(listing.users.items[0]->object, id, fatbin), listing.statics};
}
