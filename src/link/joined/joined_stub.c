#include "link/joined/joined_stub.h"

#include "cuda/runtime_calls.h"
#include "device/names.h"
#include "format/demangle.h"
#include "link/nvidia/runtime_text.h"

static void define_member(const Plan *plan, Strings *source) {
  const Image *image = &plan->images.items[0];
  Strings ids = {0}, wrappers = {0}, constructors = {0};
  define_copies(plan, source);
  EACH(module, image->modules) {
    PUSH(ids, module->id);
    PUSH(wrappers, wrapper_expression(plan, source, LAST(ids)));
    PUSH(constructors, format(CONSTRUCTOR_ALIAS "%s", LAST(ids)));
    PUSH(*source,
         format("void %s(void) __attribute__((weak, visibility(\"hidden\")));\n", LAST(constructors)));
  }
  EACH(copy, image->copies) PUSH(wrappers, wrapper_expression(plan, source, copy->id));
  PUSH(*source, registrars_source(plan, ids, "join_module(number, callback)"));
  PUSH(*source, format("static const Wrapper *const modules[] = {%s};\n"
                       "static void (*const constructors[])(void) = {%s};\n"
                       "static Callback callbacks[%zu];\n"
                       "__attribute__((used)) static Member cudasep_member = {{record, record_end, modules, "
                       "callbacks, constructors, %zu,\n"
                       "  .runtime = __cudaRegisterFatBinary, .empty_image = EMPTY_IMAGE}, %d};\n"
                       "DEFINE_MARK(1, cudasep_member);\n",
                       join(wrappers, ", "), join(constructors, ", "), ids.count + 1, ids.count,
                       !joins(plan->request.settings)));
}

// How a function of the runtime takes its kernel or variable. The first pattern that matches counts.
static const struct {
  const char *pattern, *kind;
  unsigned position;
} forwarded_calls[] = {
    {"__cudaGetKernel", "GETS_HANDLE", 1},
    {"__cudaInitModule", "INITIALIZES_MANAGED", 0},
    {"__cudaLaunchKernel*", "LAUNCHES_HANDLE", 0},
    {"__cudaRegisterFunction", "REGISTERS_KERNEL", 1},
    {"__cudaRegisterManagedVar", "REGISTERS_MANAGED", 1},
    {"__cudaRegisterVar", "REGISTERS_VARIABLE", 1},
    {"cudaFuncGetParam*", "QUERIES", 0},
    {"cudaFuncGet*", "QUERIES", 1},
    {"cudaFuncSetAttribute", "SETS_ATTRIBUTE", 0},
    {"cudaFuncSet*", "QUERIES", 0},
    {"cudaGetSymbolSize", "QUERIES", 1},
    {"cudaGet*", "KEEPS", 1},
    {"cudaGraphAddDependencies_v2", "ADDS_EDGES", 4},
    {"cudaGraphAddDependencies", "ADDS_EDGES", 3},
    {"cudaGraphAddKernelNode", "KEEPS_IN_PARAMETERS", 4},
    {"cudaGraphAddMemcpyNodeFromSymbol", "QUERIES", 5},
    {"cudaGraphAddMemcpyNodeToSymbol", "KEEPS", 4},
    {"cudaGraphAddNode_v2", "KEEPS_IN_NODE", 5},
    {"cudaGraphAddNode", "KEEPS_IN_NODE", 4},
    {"cudaGraphExecKernelNodeSetParams", "KEEPS_IN_PARAMETERS", 2},
    {"cudaGraphExecMemcpyNodeSetParamsFromSymbol", "QUERIES", 3},
    {"cudaGraphExecMemcpyNodeSetParamsToSymbol", "KEEPS", 2},
    {"cudaGraphExecNodeSetParams", "KEEPS_IN_NODE", 2},
    {"cudaGraphKernelNodeSetParams", "KEEPS_IN_PARAMETERS", 1},
    {"cudaGraphMemcpyNodeSetParamsFromSymbol", "QUERIES", 2},
    {"cudaGraphMemcpyNodeSetParamsToSymbol", "KEEPS", 1},
    {"cudaGraphNodeSetParams", "KEEPS_IN_NODE", 1},
    {"cudaLaunch*MultiDevice", "NAMES_NONE", 0},
    {"cudaLaunchKernelExC*", "LAUNCHES_WITH_CONFIGURATION", 1},
    {"cudaLaunch*", "LAUNCHES", 0},
    {"cudaMemcpyFromSymbol*", "QUERIES", 1},
    {"cudaMemcpyToSymbolAsync*", "UPLOADS_IN_STREAM", 0},
    {"cudaMemcpyToSymbol*", "UPLOADS", 0},
    {"cudaOccupancy*", "QUERIES", 1},
    {"*", "NAMES_NONE", 0},
};

static const char *forwarder_for(const char *name, unsigned release) {
  // CUDA 13 gave the second version of these functions the plain name.
  bool is_second = release >= 1300 && IS_ONE_OF(name, "cudaGraphAddNode", "cudaGraphAddDependencies");
  const char *version = is_second ? format("%s_v2", name) : name;
  size_t row = 0;
  while (!MATCHES_ONE_OF(version, forwarded_calls[row].pattern)) row++;
  return format("FORWARD(%s, CALL_%s, %u)\n", name, forwarded_calls[row].kind, forwarded_calls[row].position);
}

// A bare -dlink does not see every object, so all the usual names are taken.
static void define_forwarders(const Plan *plan, unsigned release, Strings *source) {
  Table names = {0};
  for (size_t i = 0; i < runtime_call_count; i++) {
    const char *name = runtime_call_table[i].name;
    table_add(&names, name, NULL);
    if (MATCHES_ONE_OF(name, "*cudaLaunch*", "cudaMemcpy*Async"))
      table_add(&names, format("%s_ptsz", name), NULL);
    if (MATCHES_ONE_OF(name, "cudaMemcpy*Symbol")) table_add(&names, format("%s_ptds", name), NULL);
  }
  EACH(input, plan->selection.objects)
    EACH_REF(symbol, input->object->symbols)
      if (!symbol->defined && is_runtime_call(symbol->name)) table_add(&names, symbol->name, NULL);
  EACH_REF(name, names.entries)
    if (traits_of_call(name->key) & TAKES_ENTITY && is_identifier(name->key))
      PUSH(*source, forwarder_for(name->key, release));
  Strings others = STRINGS("__cudaRegisterFunction", "__cudaRegisterVar", "__cudaRegisterManagedVar",
                           "cudaGraphAddDependencies", "cudaGraphAddDependencies_v2");
  EACH(name, others) PUSH(*source, forwarder_for(name, release));
}

// A template can be instantiated anywhere, and a library has too many to list.
static bool has_mark(const DeviceSymbol *symbol) {
  return symbol->external && symbol->kind != DEVICE_SHARED && !is_supplied_by_toolkit(symbol->name) &&
         !is_fixed_device_data(symbol->name) && is_identifier(symbol->name) && !is_template(symbol->name);
}

// A reference with no relocation counts for the linker, and the loader ignores it.
static void define_marks(const Plan *plan, Strings *source) {
  Table defined = {0}, needed = {0};
  EACH(module, plan->modules)
    EACH_REF(symbol, users_symbols(module))
      if ((symbol->defined || !symbol->weak) && has_mark(symbol))
        table_add(symbol->defined ? &defined : &needed, symbol->name, NULL);
  EACH_REF(name, defined.entries)
    PUSH(*source, format("__attribute__((weak, visibility(\"default\"))) const char " DEVICE_MARK "%s = 0;\n",
                         name->key));
  // Where the libraries are in sight, this link keeps them by itself.
  EACH_REF(name, needed.entries)
    if (!table_has(&defined, name->key) &&
        !(plan->request.sees_host_link && supplier_of(&plan->suppliers, name->key)))
      PUSH(*source, format("__asm__(\".globl " DEVICE_MARK "%s\");\n", name->key));
}

static const char *embedded_extra(Strings *source, const char *label, Bytes contents) {
  PUSH(*source, included_bytes(EXTRAS_SECTION, label, 8, contents));
  return label;
}

// Under a leader of an earlier release, `write_ptx` stays NULL.
static const char linkable_source[] =
    "static const char *(*write_ptx)(const Member *);\n"
    "int dprintf(int, const char *, ...);\n"
    "__attribute__((weak, visibility(\"default\"))) const char *" LINKABLE_FUNCTION "(void) {\n"
    "  if (write_ptx) return write_ptx(&cudasep_member);\n"
    "  dprintf(2, \"cudasep: cudasep_ptx() fails: the first joined library of this process is from an "
    "earlier \"\n"
    "             \"cudasep, or this one has a static CUDA runtime; link them again, with -cudart "
    "shared\\n\");\n"
    "  return 0;\n"
    "}\n";

static void define_extras(const Plan *plan, const JoinedExtras *extras, Strings *source) {
  Modules modules = code_of_image(plan->images.items);
  Strings exporting = {0};
  for (size_t i = 0; i < modules.count; i++) {
    const Module *copy = extras->exporting.items[i];
    PUSH(exporting,
         copy == modules.items[i] ? "0" : embedded_extra(source, format("exporting%zu", i), copy->fatbin));
  }
  const Module *list = extras->pointer_list;
  Digest digest = list ? module_digest(list) : (Digest){0};
  const char *list_label = list ? embedded_extra(source, "pointer_list", list->fatbin) : "0";
  Modules with_list = {0};
  PUSH_ALL(with_list, modules);
  if (list) PUSH(with_list, list);
  PUSH(*source, names_of_pointer_lists(with_list));
  embedded_extra(source, "linked_name", text_with_nul(extras->linked_name));
  if (extras->optimized.size)
    PUSH(*source, included_bytes(OPTIMIZED_SECTION, "optimized", 8, extras->optimized));
  bool is_linkable = plan->request.settings->is_linkable;
  if (is_linkable) PUSH(*source, linkable_source);
  PUSH(*source, format("static const void *const exporting_modules[] = {%s};\n"
                       "__attribute__((used)) static const MemberExtras cudasep_extras = {\n"
                       "  &cudasep_member.base, (const char *)linked_name, %s, exporting_modules,\n"
                       "  {0x%" PRIx64 "u, 0x%" PRIx64 "u}, names_of_lists, (const void *)%s, %s};\n"
                       "DEFINE_SIGNED_MARK(EXTRAS_SIGNATURE, 1, cudasep_extras, \"00001\");\n",
                       join(exporting, ", "), list_label, digest.low, digest.high,
                       extras->optimized.size ? "optimized" : "0", is_linkable ? "&write_ptx" : "0"));
}

const char *joined_stub_source(const Plan *plan, Bytes record, const JoinedExtras *extras, unsigned release) {
  bool is_joined = joins(plan->request.settings);
  Strings source = {0};
  PUSH(source,
       format("#define PIECE_PREFIX \"%s\"\n"
              "#define CUDASEP_STUB\n#include \"runtime/joined/forwarders.h\"\n#include \"runtime/marks.h\"\n"
              "DEFINE_UNUSED_NOTE;\n"
              "static const uint64_t cudasep_code_digest __attribute__((used)) = %" PRIu64 "u;\n"
              "void join_module(unsigned, Callback) __asm__(PIECE_PREFIX \"cudasep_join_module\");\n",
              extras->piece_prefix, digest_of_carried_code().low));
  PUSH(source, included_bytes(is_joined ? JOINED_SECTION : IMPORTING_SECTION, "record", 1, record));
  define_member(plan, &source);
  define_forwarders(plan, release, &source);
  define_extras(plan, extras, &source);
  if (is_joined) define_marks(plan, &source);
  return join(source, "");
}

static const char *hash_literal(const StoredDescription *description, const Module *module) {
  const JoinedModule *joined = table_get(&description->identities, module->id);
  return format("0x%" PRIx64 "u", joined->code_hash);
}

const char *stored_image_source(const Plan *plan, const StoredDescription *description) {

  Strings source = {0}, parts = {0};
  PUSH(source, "#include \"runtime/stored_image.h\"\n");
  for (size_t n = 0; n < plan->images.count; n++) {
    const Image *image = &plan->images.items[n];
    Modules recorded =
        FILTER(Modules, module, code_of_image(image), table_has(&description->identities, module->id));
    Strings hashes = MAP(Strings, module, recorded, hash_literal(description, module));
    PUSH(source, format("static const void *fatbins%zu[%zu];\nstatic const uint64_t modules%zu[] = {%s};\n",
                        n, hashes.count + 1, n, join(hashes, ", ")));
    PUSH(parts, format("{&wrappers[%zu], modules%zu, %zu, %zu}", n, n, image->modules.count, hashes.count));
  }
  PUSH(source, image_wrappers_source(parts.count));
  PUSH(source, format("static const StoredPart parts[] = {%s};\n"
                      "static const StoredImage stored __attribute__((used, section(\"" STORED_KEY_SECTION
                      "\"))) = {0x%" PRIx64 "u, %d, 0x%" PRIx64 "u, %zu, parts};\n"
                      "DEFINE_MARK(2, stored);\n",
                      join(parts, ",\n"), description->key, description->is_requested, description->is_plain,
                      parts.count));
  return join(source, "");
}
