#include "policy/joining.h"

#include "device/graph.h"
#include "device/identity.h"
#include "device/names.h"
#include "format/demangle.h"
#include "format/dynamic.h"
#include "host/constants.h"
#include "stored/earlier_sections.h"

void *carried_allocate(size_t count, size_t size) { return allocate(count, size); }
void carried_free(void *block) { (void)block; }

typedef struct {
  DeviceGraph graph;
  bool *state, *reaching_state;
} FileCode;

static FileCode read_file_code(Modules modules) {
  FileCode code = {0};
  const Module *unreadable = add_modules_to_graph(&code.graph, modules);
  if (unreadable)
    fail("%s: has only code for -dlto, which the driver cannot link, and a joined library needs it to; "
         "compile it with cudasep-cc and CUDASEP_ROLE=joined, or add PTX (-gencode "
         "arch=compute_NN,code=compute_NN)",
         unreadable->file);
  code.state = no_nodes(&code.graph);
  code.reaching_state = no_nodes(&code.graph);
  EACH(node, code.graph.nodes) {
    const DeviceSymbol *symbol = &node->symbol;
    bool is_unknown =
        !symbol->defined && symbol->kind != DEVICE_SHARED && !is_supplied_by_toolkit(symbol->name);
    const Object *object = modules.items[node->module]->object;
    code.state[node->number] = symbol->defined && is_state(node) && !is_declared_const(object, symbol->name);
    code.reaching_state[node->number] = code.state[node->number] || is_unknown || symbol->calls_indirectly;
  }
  with_users(&code.graph, code.reaching_state);
  return code;
}

static bool is_listed_variable(const DeviceSymbol *symbol) {
  return symbol->defined && is_device_data(symbol) && !is_fixed_device_data(symbol->name);
}

static unsigned flags_of(const FileCode *code, const DeviceSymbol *symbol, const DeviceNode *node) {
  return (symbol->defined ? SYMBOL_DEFINED : 0U) | (symbol->weak ? SYMBOL_WEAK : 0U) |
         (code->state[node->number] ? SYMBOL_IS_STATE : 0U) |
         (code->reaching_state[node->number] ? SYMBOL_MAY_REACH_STATE : 0U) |
         (symbol->kind != DEVICE_FUNCTION ? SYMBOL_HAS_HOST_SIDE : 0U) |
         (is_listed_variable(symbol) ? SYMBOL_IS_VARIABLE : 0U);
}

// For each symbol, a hash that tells two versions of a weak function apart. With no machine code to compare,
// every module's version counts as its own.
static uint64_t *code_hashes(const Module *module, DeviceSymbols symbols) {
  uint64_t *hashes = allocate(symbols.count, sizeof *hashes);
  Digest *sums = allocate(symbols.count, sizeof *sums);
  Table first = {0};
  EACH_REF(symbol, symbols) table_add(&first, symbol->name, &sums[symbol - symbols.items]);
  EACH_REF(code, module->codes) {
    if (!is_readable_cubin(code)) continue;
    Cubin cubin = open_cubin(module->file, code);
    const Digest *sections = section_identities(cubin, module->id);
    EACH_REF(symbol, cubin.symbols) {
      Digest *sum = symbol->type == STT_FUNC && symbol->defined ? table_get(&first, symbol->name) : NULL;
      if (sum) digest_bytes(sum, bytes_of(&sections[symbol->section], sizeof *sections));
    }
    close_cubin(cubin);
  }
  for (size_t i = 0; i < symbols.count; i++) {
    if (!is_device_code(&symbols.items[i]))
      hashes[i] = symbols.items[i].size + 1;
    else
      hashes[i] = sums[i].low ? sums[i].low : module->digest.low;
  }
  return hashes;
}

// Two halves of a record, for one module.
typedef struct {
  Buffer symbols, codes, variables;
  size_t symbol_count, variable_count;
  uint64_t names;
  unsigned flags;
} Listing;

static void list_variable(Listing *listing, const DeviceSymbol *symbol, bool is_state) {
  put_number(&listing->variables,
             (is_state ? VARIABLE_IS_STATE : 0U) | (symbol->weak ? VARIABLE_IS_WEAK : 0U) |
                 (symbol->kind == DEVICE_CONSTANT ? VARIABLE_IS_CONSTANT : 0U) |
                 (symbol->managed ? VARIABLE_IS_MANAGED : 0U),
             1);
  put_number(&listing->variables, symbol->size, 8);
  put_text(&listing->variables, symbol->name);
  listing->variable_count++;
}

static Listing list_symbols(const FileCode *code, const GraphModule *graph, const Module *module) {
  Listing listing = {0};
  Table seen = {0};
  const uint64_t *hashes = graph->symbols.count ? code_hashes(module, graph->symbols) : NULL;
  for (size_t i = 0; i < graph->symbols.count; i++) {
    const DeviceSymbol *symbol = &graph->symbols.items[i];
    if (symbol->calls_indirectly) listing.flags |= MODULE_CALLS_INDIRECTLY;
    if (symbol->address_taken && symbol->kind == DEVICE_FUNCTION) listing.flags |= MODULE_TAKES_ADDRESSES;
    if (symbol->kind == DEVICE_SHARED || is_toolchain_symbol(symbol->name) ||
        (!symbol->defined && is_supplied_by_toolkit(symbol->name)) || !table_add(&seen, symbol->name, NULL))
      continue;
    bool has_state = symbol->defined && code->state[graph->nodes[i]->number];
    if (has_state) listing.flags |= MODULE_HAS_STATE;
    if (is_listed_variable(symbol)) list_variable(&listing, symbol, has_state);
    if (symbol->external || symbol->kind == DEVICE_KERNEL || has_state)
      listing.names += joined_hash(symbol->name);
    if (!symbol->external) continue;
    put_number(&listing.symbols, flags_of(code, symbol, graph->nodes[i]), 1);
    put_number(&listing.symbols, joined_hash(symbol->name), 8);
    // Most symbols are templates, with long names that no message needs.
    put_text(&listing.symbols, symbol->weak && !has_state ? "" : demangle(symbol->name));
    put_number(&listing.codes, hashes[i], 8);
    listing.symbol_count++;
  }
  return listing;
}

static void put_module(Buffer *record, const Listing *listing, const Module *module) {
  // With no code, the sum would be the hash of a lone variable. The earlier release has both in one index.
  uint64_t instructions = code_hash(module->file, module->codes);
  put_text(record, module->id);
  put_text(record, format("the module of %s", module_source(module->id)));
  put_number(record, bytes_hash(module->fatbin), 8);
  put_number(record,
             is_device_runtime(module->id) ? DEVICE_RUNTIME_CODE
                                           : (instructions ? instructions : 1) + listing->names,
             8);
  put_number(record, listing->flags, 1);
  put_number(record, listing->symbol_count, 4);
  put_bytes(record, contents_of(listing->symbols));
}

static void put_details(Buffer *details, const Listing *listing, const Module *module, const char *origin) {
  const Digest digests[] = {is_device_runtime(module->id) ? (Digest){0} : module_identity(module),
                            module->digest};
  put_text(details, is_device_runtime(module->id) ? "" : origin);
  put_bytes(details, bytes_of(digests, sizeof digests));
  put_bytes(details, contents_of(listing->codes));
  put_number(details, listing->variable_count, 4);
  put_bytes(details, contents_of(listing->variables));
}

static const char *origin_of_copy(const Module *copy) {
  if (!is_shared_library(copy->object)) return base_name(copy->file);
  return is_joined(copy->object->elf, NULL) ? "" : library_name(copy->object);
}

Bytes joined_record(const JoinedContents *contents) {
  Modules all = code_of_image(contents->image);
  FileCode code = read_file_code(all);
  Buffer record = {0}, details = {0};
  put_text(&record, JOINED_HEADING);
  put_text(&record, contents->group);
  put_number(&record, all.count, 4);
  put_text(&details, DETAILS_HEADING);
  put_number(&details, contents->imports_state, 1);
  put_number(&details, contents->private_name != NULL, 1);
  for (size_t i = 0; i < all.count; i++) {
    const Module *module = all.items[i];
    bool is_copy = i >= contents->image->modules.count;
    module_digest(module);
    Listing listing = list_symbols(&code, &code.graph.modules.items[i], module);
    if (is_copy) listing.flags |= MODULE_IS_COPY;
    put_module(&record, &listing, module);
    put_details(&details, &listing, module,
                is_copy                  ? origin_of_copy(module)
                : contents->private_name ? contents->private_name
                                         : "");
  }
  put_bytes(&record, contents_of(details));
  return contents_of(record);
}

JoinedFiles read_joined_files(const char *name, Bytes records) {
  JoinedFiles files = {0};
  if (!records.size) return files;
  for (RecordCursor cursor = {records.data, records.data + records.size}; cursor.at < cursor.end;) {
    JoinedFile *file = NEW(JoinedFile);
    file->name = name;
    if (!read_joined_record(&cursor, file))
      fail("%s: its record of joined modules is damaged, or of a later version than this cudasep reads; link "
           "it again, or update cudasep",
           name);
    PUSH(files, file);
  }
  return files;
}

const OptimizedKernels *read_optimized(const char *name, Bytes record) {
  if (!record.size) return NULL;
  const OptimizedKernels *code =
      (uintptr_t)record.data % 8 || record.size < sizeof *code ? NULL : (const void *)record.data;
  if (code && code->version != OPTIMIZED_VERSION) return NULL;
  if (!code || code->size > record.size || code->input_count > code->size ||
      code->kernel_count > code->size ||
      sizeof *code + 16 * code->input_count + 8 * code->kernel_count > code->size)
    fail("%s: its record of optimized kernels is damaged; link it again", name);
  return code;
}

Module *module_of_optimized_kernels(const JoinedFile *file) {
  const unsigned char *start = fatbin_of_optimized(file->optimized);
  size_t size = file->optimized->size - (size_t)(start - (const unsigned char *)file->optimized);
  Module *module = NEW(Module);
  *module = (Module){.kind = UNIT_MODULE,
                     .file = file->name,
                     .id = format("_cudasep_optimized_%016" PRIx64, file->optimized->digest[0]),
                     .fatbin = fatbin_at(file->name, bytes_of(start, size))};
  module->codes = read_fatbin(file->name, module->fatbin);
  return module;
}

static JoinedFiles files_in_section(const ElfFile *file, const char *name) {
  JoinedFiles files = file ? read_joined_files(file->name, section_bytes(file, name)) : (JoinedFiles){0};
  Dynamic dynamic = files.count ? read_dynamic(file) : (Dynamic){0};
  EACH(name_of_library, dynamic.needed) *PLACE(name_of_library) = base_name(name_of_library);
  EACH(joined, files) {
    joined->soname = dynamic.name;
    joined->needed = dynamic.needed.items;
    joined->has_extras = section_named(file, EXTRAS_SECTION);
  }
  if (files.count == 1)
    files.items[0]->optimized = read_optimized(file->name, section_bytes(file, OPTIMIZED_SECTION));
  return files;
}

JoinedFiles joined_files_in(const ElfFile *file) { return files_in_section(file, JOINED_SECTION); }

const JoinedFile *member_record_of(const ElfFile *file) {
  JoinedFiles files =
      is_joined(file, NULL) ? joined_files_in(file) : files_in_section(file, IMPORTING_SECTION);
  return files.count ? files.items[0] : NULL;
}

bool is_joined(const ElfFile *file, const char *group) {
  Bytes rest = file ? section_bytes(file, JOINED_SECTION) : (Bytes){0};
  const char *its_group = take_text(&rest) ? take_text(&rest) : NULL;
  return its_group && (!group || same(its_group, group));
}

StoredKey stored_key_of(const ElfFile *file) {
  const Section *section = section_named(file, STORED_KEY_SECTION);
  Bytes rest = section ? section->bytes : (Bytes){0};
  StoredKey stored = {.exists = section, .key = take_number(&rest, 8)};
  stored.was_requested = take_number(&rest, 8);
  return stored;
}

bool stores_image_with(const ElfFile *file, uint64_t key) {
  StoredKey stored = stored_key_of(file);
  return stored.exists && stored.key == key;
}

JoinedSet *join_files(JoinedFiles files) {
  JoinedSet *set = NEW(JoinedSet);
  EACH(file, files) add_joined_file(set, file);
  place_files(set, true);
  return set;
}

JoinedModules modules_reached_from(const JoinedFile *file) {
  JoinedModules pending = {0}, reached = {0};
  Map definitions = {0}, seen = {0};
  for (size_t i = 0; file->image && i < file->image->module_count; i++)
    EACH_SYMBOL(symbol, file->image->modules[i])
      if (symbol->flags & SYMBOL_DEFINED &&
          (!(symbol->flags & SYMBOL_WEAK) || !map_get(&definitions, symbol->hash)))
        map_put(&definitions, symbol->hash, symbol);
  EACH_MODULE(module, file) {
    PUSH(pending, module);
    map_put(&seen, (uintptr_t)module, module);
  }
  for (size_t i = 0; i < pending.count; i++)
    EACH_SYMBOL(symbol, pending.items[i]) {
      const JoinedSymbol *definition = map_get(&definitions, symbol->hash);
      bool is_own_as_good = definition && symbol->flags & SYMBOL_DEFINED && definition->flags & SYMBOL_WEAK;
      if (!definition || is_own_as_good || definition->flags & SYMBOL_HAS_HOST_SIDE ||
          map_get(&seen, (uintptr_t)definition->module))
        continue;
      map_put(&seen, (uintptr_t)definition->module, definition->module);
      PUSH(pending, definition->module);
      PUSH(reached, definition->module);
    }
  return reached;
}

JoinedSuppliers suppliers_among(JoinedFiles files) {
  JoinedSuppliers suppliers = {0};
  EACH(file, files)
    EACH_MODULE(module, file)
      EACH_SYMBOL(symbol, module)
        if (symbol->flags & SYMBOL_DEFINED) table_add(&suppliers, number_key(symbol->hash), symbol);
  return suppliers;
}

const JoinedSymbol *supplier_of(const JoinedSuppliers *suppliers, const char *symbol) {
  return suppliers->entries.count ? table_get(suppliers, number_key(joined_hash(symbol))) : NULL;
}

Strings missing_symbols(const JoinedFile *file, const JoinedSuppliers *suppliers) {
  Strings missing = {0};
  EACH_MODULE(module, file)
    EACH_SYMBOL(symbol, module)
      if (!(symbol->flags & (SYMBOL_DEFINED | SYMBOL_WEAK)) &&
          !table_has(suppliers, number_key(symbol->hash)) && !contains(missing, symbol->name))
        PUSH(missing, symbol->name);
  return missing;
}
