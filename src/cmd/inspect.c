// cudasep inspect: lists the device code of one file, as text or JSON, or says why the driver does not find a
// name in it. Returns false if --find does not find its name.
#include "cmd/verbs.h"

#include "audit/code/built_file.h"
#include "audit/report/find.h"
#include "audit/report/output.h"
#include "audit/report/report.h"
#include "base/file.h"
#include "device/imports.h"
#include "policy/joining.h"

static const char *const packing_names[] = {
    [PACKED_NOT] = NULL, [PACKED_LZ4] = "lz4", [PACKED_ZSTD] = "zstd", [PACKED_UNKNOWN] = "unknown"};

static const char *form_of(const Code *code) {
  return code->kind == CODE_CUBIN ? "cubin"
         : code->kind == CODE_PTX ? "ptx"
         : code->kind == CODE_LTO ? "lto"
                                  : "other";
}

static void print_unit(const Inventory *inventory) {
  const Unit *unit = inventory->unit;
  printf("  %s%s\n", printable(title_of(unit)), *unit->id ? format(", id %s", printable(unit->id)) : "");
  EACH_REF(code, unit->codes)
    printf("    %-12s %-5s %10" PRIu64 " bytes%s%s\n", code_name(code->kind, code->arch), form_of(code),
           code->size,
           code->packing ? format(", %zu with %s", code->stored.size, packing_names[code->packing]) : "",
           code->debug ? ", debug" : "");
  if (!inventory->readable) puts("    its symbols are in a form that only NVIDIA's tools read");
  for (DeviceSymbolKind kind = DEVICE_KERNEL; kind <= DEVICE_CONSTANT; kind++)
    EACH_REF(item, inventory->items) {
      const DeviceSymbol *symbol = &item->symbol;
      if (symbol->kind == kind && item->listed)
        printf("    %-12s %s%s\n", kind_of(symbol), printable(item->readable),
               same(item->readable, symbol->name) ? "" : format("  [%s]", printable(symbol->name)));
    }
}

static Strings device_needs(JoinedFiles files) {
  JoinedSuppliers own = suppliers_among(files);
  Strings needs = {0};
  EACH(file, files) add_all(&needs, missing_symbols(file, &own));
  return needs;
}

static void print_sharing(const Piece *piece) {
  JoinedFiles joined = joined_files_in(piece->elf);
  if (joined.count)
    printf("  joined%s\n",
           *joined.items[0]->group ? format(", in the group %s", printable(joined.items[0]->group)) : "");
  EACH(name, device_needs(joined)) printf("    %-12s %s\n", "needs", printable(name));
  if (piece->elf && stored_key_of(piece->elf).was_requested) puts("  stores the image of its joined files");
  Imports imports = piece->elf ? read_imports(piece->elf) : (Imports){0};
  EACH_REF(import, imports)
    printf("  copy of module %s from %s\n", printable(module_source(import->id)), printable(import->library));
}

static const char *joined_as_json(JoinedFiles joined) {
  if (!joined.count) return "null";
  const char *group = joined.items[0]->group;
  return format("{\"group\": %s, \"needs\": %s}", quoted(*group ? group : NULL),
                quoted_list(device_needs(joined)));
}

static void print_sharing_as_json(const BuiltFile *input) {
  JoinedFiles joined = {0};
  Strings copies = {0};
  bool stores_image = false;
  EACH_REF(piece, input->pieces) {
    if (!piece->elf) continue;
    PUSH_ALL(joined, joined_files_in(piece->elf));
    stores_image |= stored_key_of(piece->elf).was_requested;
    EACH_REF(import, read_imports(piece->elf))
      PUSH(copies, format("{\"library\": %s, \"id\": %s}", quoted(import->library), quoted(import->id)));
  }
  printf("  \"joined\": %s,\n", joined_as_json(joined));
  printf("  \"stores_image\": %s,\n  \"imports\": [%s],\n", truth(stores_image), join(copies, ", "));
}

static void print_text(const char *path, const BuiltFile *input, Inventories inventories) {
  printf("%s: %s", printable(path), input->kind);
  if (input->binary)
    printf(", runtime: %s",
           printable(input->pieces.items[0].runtime ? input->pieces.items[0].runtime : "none"));
  puts(inventories.count ? "" : ", no device code");
  size_t next = 0;
  EACH_REF(piece, input->pieces) {
    if (piece->code.units.count && !same(piece->name, path)) printf("%s\n", printable(piece->name));
    Strings sources = MAP(Strings, id, piece->code.linked, module_source(id));
    if (sources.count) printf("  device link of %s\n", printable(join(sources, ", ")));
    print_sharing(piece);
    for (size_t i = 0; i < piece->code.units.count && next < inventories.count; i++)
      print_unit(&inventories.items[next++]);
  }
}

static const char *json_array(Strings items) {
  return items.count ? format("[\n        %s\n      ]", join(items, ",\n        ")) : "[]";
}

static void print_unit_as_json(const Inventory *inventory) {
  static const char *const kinds[] = {
      [UNIT_WHOLE] = "code", [UNIT_MODULE] = "module", [UNIT_IMAGE] = "image"};
  const Unit *unit = inventory->unit;
  Strings codes = {0}, kernels = {0}, variables = {0};
  EACH_REF(code, unit->codes)
    PUSH(codes, format("{\"arch\": \"%s\", \"form\": \"%s\", \"size\": %" PRIu64
                       ", \"stored_size\": %zu, \"compression\": %s}",
                       code_name(code->kind, code->arch), form_of(code), code->size, code->stored.size,
                       quoted(packing_names[code->packing])));
  EACH_REF(item, inventory->items) {
    Strings *list = item->symbol.kind == DEVICE_KERNEL ? &kernels : &variables;
    if (item->listed) PUSH(*list, format("{%s}", item_as_json(item)));
  }
  printf("    {\n      \"kind\": \"%s\",\n      \"file\": %s,\n      \"id\": %s,\n      \"sealed\": %s,\n",
         kinds[unit->kind], quoted(unit->file), quoted(*unit->id ? unit->id : NULL), truth(unit->sealed));
  printf("      \"architectures\": %s,\n      \"kernels\": %s,\n      \"variables\": %s\n    }",
         json_array(codes), json_array(kernels), json_array(variables));
}

static void print_json(const char *path, const BuiltFile *input, Inventories inventories) {
  Strings linked = {0};
  EACH_REF(piece, input->pieces) add_all(&linked, piece->code.linked);
  printf("{\n  \"version\": %d,\n  \"file\": %s,\n  \"kind\": \"%s\",\n  \"runtime\": %s,\n", JSON_VERSION,
         quoted(path), input->kind, quoted(input->binary ? input->pieces.items[0].runtime : NULL));
  print_sharing_as_json(input);
  printf("  \"linked_modules\": %s,\n  \"units\": [", quoted_list(linked));
  EACH_REF(inventory, inventories) {
    puts(inventory == inventories.items ? "" : ",");
    print_unit_as_json(inventory);
  }
  printf("%s]\n}\n", inventories.count ? "\n  " : "");
}

bool run_inspect(const Options *options) {
  const char *path = options->operands.items[0];
  BuiltFile input = read_built_file(path, map_file(path));
  Inventories inventories = take_inventories(units_of_file(&input));
  if (options->find.count) return find_name(path, inventories, options->find.items[0], options->json);
  if (options->json)
    print_json(path, &input, inventories);
  else
    print_text(path, &input, inventories);
  return true;
}
