#include "policy/joining.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "device/graph.h"
#include "device/names.h"
#include "format/demangle.h"
#include "host/constants.h"
#include "stored/earlier_sections.h"
#include <inttypes.h>

// Every copy of the device runtime does the same, whatever its toolkit, and an image holds one.
enum { DEVICE_RUNTIME_CODE = 1 };

typedef struct {
  DeviceGraph graph;
  bool *state, *reaching_state;
} FileCode;

static FileCode read_file_code(Modules modules) {
  FileCode code = {0};
  EACH(module, modules) {
    DeviceSymbols symbols = {0};
    if (!is_device_runtime((*module)->id) && !read_module_symbols(*module, &symbols))
      fail("%s: has only code for -dlto, which the driver cannot link, and a joined library needs it to; "
           "compile it with cudasep-cc and CUDASEP_ROLE=joined, or add PTX (-gencode "
           "arch=compute_NN,code=compute_NN)",
           (*module)->object->name);
    add_to_graph(&code.graph, symbols, false);
  }
  code.state = no_nodes(&code.graph);
  code.reaching_state = no_nodes(&code.graph);
  EACH(each, code.graph.nodes) {
    const DeviceNode *node = *each;
    const DeviceSymbol *symbol = &node->symbol;
    bool is_unknown =
        !symbol->defined && symbol->kind != DEVICE_SHARED && !is_supplied_by_toolkit(symbol->name);
    code.state[node->number] = symbol->defined && is_state(node) &&
                               !is_declared_const(modules.items[node->module]->object, symbol->name);
    code.reaching_state[node->number] = code.state[node->number] || is_unknown || symbol->calls_indirectly;
  }
  with_users(&code.graph, code.reaching_state);
  return code;
}

static unsigned flags_of(const FileCode *code, const DeviceSymbol *symbol, const DeviceNode *node) {
  return (symbol->defined ? SYMBOL_DEFINED : 0U) | (symbol->weak ? SYMBOL_WEAK : 0U) |
         (code->state[node->number] ? SYMBOL_IS_STATE : 0U) |
         (code->reaching_state[node->number] ? SYMBOL_MAY_REACH_STATE : 0U) |
         (symbol->kind != DEVICE_FUNCTION ? SYMBOL_HAS_HOST_SIDE : 0U);
}

static void put_module(Buffer *record, const FileCode *code, const GraphModule *graph, const Module *module,
                       unsigned flags) {
  Buffer symbols = {0};
  Table seen = {0};
  uint64_t names = 0, count = 0;
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a node has a module
  for (size_t i = 0; i < graph->symbols.count; i++) {
    const DeviceSymbol *symbol = &graph->symbols.items[i];
    if (symbol->calls_indirectly) flags |= MODULE_CALLS_INDIRECTLY;
    if (symbol->address_taken && symbol->kind == DEVICE_FUNCTION) flags |= MODULE_TAKES_ADDRESSES;
    if (symbol->kind == DEVICE_SHARED || is_toolchain_symbol(symbol->name) ||
        (!symbol->defined && is_supplied_by_toolkit(symbol->name)) || !table_add(&seen, symbol->name, NULL))
      continue;
    bool has_state = symbol->defined && code->state[graph->nodes[i]->number];
    if (has_state) flags |= MODULE_HAS_STATE;
    if (symbol->external || symbol->kind == DEVICE_KERNEL || has_state) names += joined_hash(symbol->name);
    if (!symbol->external) continue;
    put_number(&symbols, flags_of(code, symbol, graph->nodes[i]), 1);
    put_number(&symbols, joined_hash(symbol->name), 8);
    // Most symbols are templates, with long names that no message needs.
    put_text(&symbols, symbol->weak && !has_state ? "" : demangle(symbol->name));
    count++;
  }
  // With no code, the sum would be the hash of a lone variable, and collide with that in the index.
  uint64_t instructions = code_hash(module->object->name, module->codes);
  put_text(record, module->id);
  put_text(record, format("the module of %s", module_source(module->id)));
  put_number(record, bytes_hash(module->fatbin), 8);
  put_number(record,
             is_device_runtime(module->id) ? DEVICE_RUNTIME_CODE : (instructions ? instructions : 1) + names,
             8);
  put_number(record, flags, 1);
  put_number(record, count, 4);
  put_bytes(record, contents_of(symbols));
}

Bytes joined_record(const char *group, Modules modules, Modules copies) {
  Modules all = {0};
  EACH(module, modules) PUSH(all, *module);
  EACH(copy, copies) PUSH(all, *copy);
  FileCode code = read_file_code(all);
  Buffer record = {0};
  put_text(&record, JOINED_HEADING);
  put_text(&record, group);
  put_number(&record, all.count, 4);
  for (size_t i = 0; i < all.count; i++)
    put_module(&record, &code, &code.graph.modules.items[i], all.items[i],
               i < modules.count ? 0 : MODULE_IS_COPY);
  return contents_of(record);
}

JoinedFiles read_joined_files(const char *name, Bytes records) {
  JoinedFiles files = {0};
  if (!records.size) return files;
  for (RecordCursor cursor = {records.data, records.data + records.size}; cursor.at < cursor.end;) {
    JoinedFile *file = NEW(JoinedFile);
    file->name = name;
    bool is_sound = read_joined_record(&cursor, file);
    release_later(free, file->modules);
    if (!is_sound)
      fail("%s: its record of joined modules is damaged, or of a later version than this cudasep reads; link "
           "it again, or update cudasep",
           name);
    PUSH(files, file);
  }
  return files;
}

JoinedFiles joined_files_in(const ElfFile *file) {
  const Section *section = file ? section_named(file, JOINED_SECTION) : NULL;
  return section ? read_joined_files(file->name, section->bytes) : (JoinedFiles){0};
}

bool is_joined(const ElfFile *file, const char *group) {
  const Section *section = file ? section_named(file, JOINED_SECTION) : NULL;
  Bytes rest = section ? section->bytes : (Bytes){0};
  const char *its_group = take_text(&rest) ? take_text(&rest) : NULL;
  return its_group && (!group || same(its_group, group));
}

bool read_stored_key(const ElfFile *file, uint64_t *key) {
  const Section *section = section_named(file, STORED_KEY_SECTION);
  Bytes rest = section ? section->bytes : (Bytes){0};
  *key = take_number(&rest, 8);
  return section;
}

JoinedSet join_files(JoinedFiles files) {
  for (size_t i = 0; i < files.count; i++) files.items[i]->next = files.items[i + 1];
  JoinedSet set = {.files = files.count ? files.items[0] : NULL};
  choose_members(&set);
  release_later(free, set.index);
  return set;
}

static const char *key_for(uint64_t hash) { return format("%" PRIx64, hash); }

JoinedSuppliers suppliers_among(JoinedFiles files) {
  JoinedSuppliers suppliers = {0};
  EACH(file, files)
    for (JoinedModule *module = (*file)->modules; module < (*file)->modules + (*file)->module_count;
         module++) {
      RecordCursor cursor = module->symbols;
      for (size_t i = 0; i < module->symbol_count; i++) {
        JoinedDefinition *definition = NEW(JoinedDefinition);
        *definition = (JoinedDefinition){next_symbol(&cursor), module};
        if (definition->symbol.flags & SYMBOL_DEFINED)
          table_add(&suppliers, key_for(definition->symbol.hash), definition);
      }
    }
  return suppliers;
}

const JoinedDefinition *supplier_of(const JoinedSuppliers *suppliers, const char *symbol) {
  return suppliers->entries.count ? table_get(suppliers, key_for(joined_hash(symbol))) : NULL;
}

Strings missing_symbols(const JoinedFile *file, const JoinedSuppliers *suppliers) {
  Strings missing = {0};
  for (const JoinedModule *module = file->modules; module < file->modules + file->module_count; module++) {
    RecordCursor cursor = module->symbols;
    for (size_t i = 0; i < module->symbol_count; i++) {
      JoinedSymbol symbol = next_symbol(&cursor);
      if (!(symbol.flags & (SYMBOL_DEFINED | SYMBOL_WEAK)) && !table_has(suppliers, key_for(symbol.hash)) &&
          !contains(missing, symbol.name))
        PUSH(missing, symbol.name);
    }
  }
  return missing;
}
