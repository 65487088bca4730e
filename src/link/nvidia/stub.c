#include "link/nvidia/stub.h"

#include "base/file.h"
#include "base/scratch.h"
#include "device/names.h"
#include "device/units.h"
#include "format/cubin.h"
#include "link/nvidia/runtime_text.h"
#include "runtime/bound/image_source.h"
#include "runtime/marks.h"

bool is_beyond_nvcc(const Plan *plan) {
  return joins(plan->request.settings) || plan->images.count > 1 || plan->idle.count ||
         plan->images.items[0].copies.count || plan->copied.entries.count || plan->taken_over.entries.count ||
         plan->request.settings->is_linkable;
}

const char *listing_of(Strings ids) {
  Strings lines = STRINGS(format("#define NUM_PRELINKED_OBJECTS %zu\n", ids.count));
  EACH(id, ids) ADD(&lines, "DEFINE_REGISTER_FUNC(", id, ")\n");
  return join(lines, "");
}

Strings runtime_compile_command(const Recipe *recipe, const char *protection, const char *source_text,
                                const char *object) {
  Strings argv = {0};
  EACH(word, recipe->stub) {
    if (ends_with(word, "/link.stub"))
      ADD(&argv, "-x", "c", write_runtime_source(STUB_SOURCE, source_text));
    else if (same(word, "-include") && PLACE(word)[1])
      PLACE(word)++; // a header for C++
    else if (!MATCHES_ONE_OF(word, "-std=*", "--std=*", "-W[!a]*", "-Wall", "-pedantic*", "--coverage",
                             "-fprofile*", "-masm=*", "-DFATBINFILE=*", "-DREGISTERLINKBINARYFILE=*"))
      PUSH(argv, same(word, OUTPUT_PLACEHOLDER) ? object : word);
  }
  ADD(&argv, "-std=gnu11", "-D_GNU_SOURCE", "-w", "-pipe", "-g0", protection);
  return argv;
}

const char *included_bytes(const char *section, const char *label, size_t alignment, Bytes contents) {
  const char *path = scratch_file("bytes", contents);
  const char *for_assembler = replace_all(replace_all(path, "\\", "\\\\\\\\"), "\"", "\\\\\\\"");
  return format("__asm__(\".pushsection %s, \\\"a\\\"\\n.balign %zu\\n%s: .incbin "
                "\\\"%s\\\"\\n%s_end:\\n.popsection\");\n"
                "extern const unsigned char %s[] __attribute__((visibility(\"hidden\"))), %s_end[] "
                "__attribute__((visibility(\"hidden\")));\n",
                section, alignment, label, for_assembler, label, label, label);
}

const char *c_string(const char *text) {
  Strings bytes = {0};
  for (; *text; text++) PUSH(bytes, format("\\%03o", (unsigned char)*text));
  return format("\"%s\"", join(bytes, ""));
}

// A copy's code lies in this object, under a wrapper of its own.
void define_copies(const Plan *plan, Strings *source) {
  EACH_REF(copy, plan->copied.entries) {
    const Module *module = copy->value;
    PUSH(*source, included_bytes(COPIES_SECTION, format("code%s", module->id), 8, module->fatbin));
    PUSH(*source, format("static const Wrapper copy%s = {WRAPPER_MAGIC_NUMBER, MODULE_WRAPPER, code%s};\n",
                         module->id, module->id));
  }
}

// Defines may_register(); see runtime/fresh_copies.h.
static const char *freshness_source(const Plan *plan) {
  Strings rows = {0};
  EACH_REF(copy, plan->copied.entries) {
    const Module *module = copy->value;
    if (has_form(module->codes, CODE_LTO) && is_shared_library(module->object) &&
        !is_device_runtime(module->id))
      PUSH(rows, format("{%s, %s, code%s, code%s_end}", c_string(library_name(module->object)),
                        c_string(module_source(module->id)), module->id, module->id));
  }
  if (!rows.count) return "#define may_register() 1\n";
  return format("%sstatic const ImportedCopy imported_copies[] = {%s};\n"
                "#define may_register() are_copies_fresh(imported_copies, %zu)\n",
                runtime_includes("allocation loaded_files fresh_copies"), join(rows, ",\n"), rows.count);
}

const char *registrars_source(const Plan *plan, Strings ids, const char *statement) {
  Strings source = STRINGS(freshness_source(plan),
                           "static const char ids[] __attribute__((aligned(1), section(\"" MODULE_ID_SECTION
                           "\"))) = \"\"\n");
  EACH(id, ids) ADD(&source, "\"def ", id, "\\0\"\n");
  PUSH(source, format(";\nstatic __attribute__((used)) void cudasep_arrive(Callback callback,\n"
                      "  const Wrapper *module, unsigned number, void (*keep)(const void *)) {\n"
                      "  keep(ids);\n  if (!may_register()) return;\n  %s;\n}\n",
                      statement));
  for (size_t i = 0; i < ids.count; i++)
    PUSH(source, format("DEFINE_REGISTRAR(\"" REGISTRAR "%s\", %zu)\n", ids.items[i], i));
  return join(source, "");
}

// The reference to a module's wrapper is what has ld take its object from an archive.
const char *wrapper_expression(const Plan *plan, Strings *source, const char *id) {
  if (table_has(&plan->copied, id)) return format("&copy%s", id);
  if (table_has(&plan->taken_over, id)) return "0"; // it is hidden in its library, and comes with the call
  PUSH(*source, format("extern const Wrapper " WRAPPER "%s;\n", id));
  return format("&" WRAPPER "%s", id);
}

typedef struct {
  const DeviceSymbol *symbol;
  size_t image;
} Offer;

typedef VECTOR(Offer) Offers;

// The OfferedVariables of runtime/marks.h; none if no variable is state.
static Offers offered_variables(LinkedImages images) {
  Offers offers = {0};
  Table seen = {0};
  bool has_state = false;
  EACH_REF(linked, images)
    EACH(module, linked->image->modules) {
      DeviceSymbols symbols = {0};
      if (!is_device_runtime(module->id)) read_unit_symbols(module, UINT64_MAX, &symbols);
      EACH_REF(symbol, symbols) {
        if (!symbol->defined || !is_device_data(symbol) || symbol->managed ||
            is_fixed_device_data(symbol->name))
          continue;
        has_state |= !symbol->read_only;
        if (table_add(&seen, symbol->name, NULL)) PUSH(offers, (Offer){symbol, INDEX_IN(images, linked)});
      }
    }
  return has_state ? offers : (Offers){0};
}

static const char *offer_source(Offers offers) {
  if (!offers.count) return "#define OFFER 0\n";
  Strings rows =
      MAP_REF(Strings, offer, offers,
              format("{%s, %ju, %d, %zu}", c_string(offer->symbol->name), (uintmax_t)offer->symbol->size,
                     offer->symbol->kind == DEVICE_CONSTANT, offer->image));
  return format(
      "static const OfferedVariable offered[] __attribute__((used)) = {%s};\nstatic char shadows[%zu];\n"
      "static const OfferedVariables offer __attribute__((used)) = {__cudaRegisterFatBinary, %zu, "
      "offered, shadows};\n"
      "DEFINE_MARK(3, offer);\n#define OFFER &offer\n",
      join(rows, ",\n"), rows.count, rows.count);
}

// The source of a private stub, in the making.
typedef struct {
  Strings definitions;
  Strings ids, callers; // of the modules that call in: their ids, and their rows
} Tables;

static void define_image(const Plan *plan, Tables *tables, const LinkedImage *linked, size_t n) {
  Strings wrappers = {0};
  EACH(id, linked->ids) {
    if (find_module(linked->image->copies, id)) continue;
    PUSH(tables->ids, id);
    PUSH(tables->callers, format("{&image%zu, %zu},\n", n, wrappers.count));
    PUSH(wrappers, wrapper_expression(plan, &tables->definitions, id));
  }
  size_t callers = wrappers.count;
  EACH(copy, linked->image->copies) PUSH(wrappers, wrapper_expression(plan, &tables->definitions, copy->id));
  PUSH(tables->definitions, format("static const Wrapper *modules%zu[] = {%s};\n"
                                   "static const void *fatbins%zu[%zu];\n"
                                   "static Callback callbacks%zu[%zu];\n"
                                   "static Image image%zu = {&wrappers[%zu], modules%zu, fatbins%zu, "
                                   "callbacks%zu, %zu, %zu, %zu, OFFER};\n",
                                   n, join(wrappers, ", "), n, wrappers.count + 1, n, callers + 1, n, n, n, n,
                                   n, wrappers.count, callers, n));
}

const char *image_wrappers_source(size_t count) {
  Strings source = {0};
  PUSH(source,
       "__asm__(\".pushsection " IMAGE_SECTION ", \\\"a\\\"\\n.balign 8\\nimages:\\n.popsection\");\n"
       "extern const char images[];\n"
       "static const Wrapper wrappers[] __attribute__((aligned(8), section(\"" WRAPPER_SECTION "\"))) = {\n");
  for (size_t n = 0; n < count; n++)
    PUSH(source, format("{WRAPPER_MAGIC_NUMBER, IMAGE_WRAPPER, images, fatbins%zu},\n", n));
  PUSH(source, "};\n");
  return join(source, "");
}

const char *names_of_pointer_lists(Modules modules) {
  Buffer names = {0};
  Table seen = {0};
  EACH(module, modules)
    EACH_REF(symbol, users_symbols(module)) {
      bool is_list = strstr(symbol->name, "_ZTV") || strstr(symbol->name, POINTER_LIST_NAME);
      if (!is_list || !symbol->defined || symbol->kind != DEVICE_VARIABLE ||
          !table_add(&seen, symbol->name, NULL))
        continue;
      put_text(&names, symbol->name);
      put_number(&names, symbol->size, 8);
    }
  put_text(&names, "");
  return included_bytes(EXTRAS_SECTION, "names_of_lists", 1, contents_of(names));
}

// See runtime/linkable/private_library.h. Such a library has one image.
static const char *linkable_source(const Plan *plan, const Image *image) {
  Strings source = STRINGS("#include \"runtime/linkable/private_library.h\"\n"), wrappers = {0};
  EACH(module, code_of_image(image)) PUSH(wrappers, wrapper_expression(plan, &source, module->id));
  Bytes record = joined_record(&(JoinedContents){.group = "", .private_name = "", .image = image});
  PUSH(source, included_bytes(EXTRAS_SECTION, "record", 1, record));
  PUSH(source, names_of_pointer_lists(code_of_image(image)));
  PUSH(
      source,
      format(
          "static const Wrapper *const linkable_modules[] = {%s};\n"
          "static const PrivateLibrary cudasep_library __attribute__((used)) = {\n"
          "  record, record_end, names_of_lists, linkable_modules, &image0.handle, &image0.register_more};\n",
          join(wrappers, ", ")));
  return join(source, "");
}

const char *private_stub_source(const Plan *plan, LinkedImages images, bool offers_variables) {
  Tables tables = {0};
  define_copies(plan, &tables.definitions);
  for (size_t n = 0; n < images.count; n++) define_image(plan, &tables, &images.items[n], n);
  EACH(module, plan->idle) {
    if (table_has(&plan->copied, module->id)) continue;
    PUSH(tables.ids, module->id);
    PUSH(tables.callers, format("{0, 0, %s},\n", wrapper_expression(plan, &tables.definitions, module->id)));
  }
  Strings source = {0};
  ADD(&source, runtime_includes("registration"),
      offer_source(offers_variables ? offered_variables(images) : (Offers){0}),
      format("static const Wrapper wrappers[%zu];\n", images.count), join(tables.definitions, ""),
      format("static const Caller callers[] = {%s{0}};\n", join(tables.callers, "")),
      registrars_source(plan, tables.ids,
                        "const Caller *it = &callers[number];\n"
                        "  if (it->image) call_in(it->image, it->slot, callback, module)"),
      image_wrappers_source(images.count));
  if (plan->request.settings->is_linkable) PUSH(source, linkable_source(plan, images.items[0].image));
  return join(source, "");
}

DeviceLinkObject *open_device_link(const char *path) {
  Object *object = read_object("the new device link", map_file(path));
  if (!object->has_device_code) read_as_device_link(object); // it holds no image
  DeviceLinkObject *link = NEW(DeviceLinkObject);
  *link = (DeviceLinkObject){object, draft_copy(object->elf)};
  return link;
}

bool embed_images(DeviceLinkObject *stub, LinkedImages images) {
  const ElfFile *file = stub->object->elf;
  const Section *section = section_named(file, IMAGE_SECTION),
                *table = section_named(file, ".rela" WRAPPER_SECTION);
  if (!section || section->bytes.size || !table) return false;
  size_t index = section_index(file, section);
  uint64_t *starts = allocate(images.count, sizeof *starts);
  for (size_t n = 0; n < images.count; n++) {
    draft_append(stub->draft, index, bytes_of("\0\0\0\0\0\0\0", -draft_section_size(stub->draft, index) % 8));
    starts[n] = draft_section_size(stub->draft, index);
    EACH_REF(piece, images.items[n].pieces) draft_append(stub->draft, index, *piece);
  }
  if (images.count == 1) return true;
  Relocations relocations = read_relocations(file, table);
  draft_set_contents(stub->draft, section_index(file, table), (Bytes){0});
  EACH_REF(relocation, relocations) {
    if (relocation->offset % WRAPPER_SIZE == WRAPPER_DATA_FIELD &&
        relocation->offset / WRAPPER_SIZE < images.count)
      relocation->addend += (int64_t)starts[relocation->offset / WRAPPER_SIZE];
    draft_add_relocation(stub->draft, table->header.sh_info, *relocation);
  }
  return true;
}

static Table variables_of_image(const LinkedImage *linked) {
  Buffer fatbin = {0};
  EACH_REF(piece, linked->pieces) put_bytes(&fatbin, *piece);
  Codes cubins =
      FILTER_REF(Codes, code, read_fatbin("the new image", contents_of(fatbin)), is_readable_cubin(code));
  Table names = {0};
  EACH_REF(code, cubins) {
    Cubin cubin = open_cubin("the new image", code);
    table_add(&names, "", NULL); // it has machine code
    EACH_REF(symbol, cubin.symbols)
      if (symbol->defined && symbol->type != STT_FUNC) table_add(&names, format("%s", symbol->name), NULL);
    close_cubin(cubin);
  }
  return names;
}

void withdraw_dropped_offers(DeviceLinkObject *stub, LinkedImages images) {
  const Symbol *table = FIND_REF(symbol, stub->object->symbols, same(symbol->name, "offered"));
  if (!table) return;
  Buffer contents = {0};
  put_bytes(&contents, draft_contents(stub->draft, table->section));
  Offers offers = offered_variables(images);
  Table *kept = allocate(images.count, sizeof *kept);
  EACH_REF(offer, offers) {
    Table *names = &kept[offer->image];
    if (!names->entries.count) *names = variables_of_image(&images.items[offer->image]);
    if (!names->entries.count || table_has(names, offer->symbol->name)) continue;
    size_t row = table->value + INDEX_IN(offers, offer) * sizeof(OfferedVariable);
    memcpy(contents.data + row + offsetof(OfferedVariable, image), &(unsigned){NO_IMAGE_HAS_IT},
           sizeof(unsigned));
  }
  draft_set_contents(stub->draft, table->section, contents_of(contents));
}
