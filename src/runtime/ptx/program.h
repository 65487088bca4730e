// The PTX of several modules, divided into top-level *items*, with names resolved as the linker resolves
// them. runtime/ptx/writer.h writes a changed version of it.
#pragma once
#include "runtime/map.h"
#include "runtime/ptx/tokens.h"

typedef enum {
  PTX_KERNEL,
  PTX_FUNCTION,
  PTX_GLOBAL,
  PTX_CONSTANT,
  PTX_SHARED,
  PTX_OTHER_VARIABLE,
  PTX_DIRECTIVE,
  PTX_DEBUG_DIRECTIVE, // .file or .section
} PtxKind;

typedef enum { PTX_LOCAL, PTX_EXTERN, PTX_WEAK, PTX_VISIBLE } PtxLinkage;

// A function may be written in two versions. The *near* one serves the kernels that it is linked with. The
// *portable* one can also be called, through a pointer, by a kernel of another image. It runs with that
// kernel's constant bank and registers, so it reads every variable by address.
typedef enum { NEAR_VERSION, PORTABLE_VERSION, VERSION_COUNT } PtxVersion;

typedef struct PtxModule PtxModule;

typedef struct PtxItem {
  PtxKind kind;
  PtxLinkage linkage;
  PtxModule *module;
  Span name;
  Span head; // from after the linkage up to the body
  Span body; // a function's braces, or a variable's initializer
  bool is_definition;
  bool is_first; // of its module's items with this name

  // The definition that the name stands for. If no module has one, the first declaration.
  struct PtxItem *meaning;
  PointerList calls, mentions; // meanings: the functions that it calls, and all else that it names
  bool calls_indirectly, declares_shared_memory;

  // Of a meaning, for the caller to set.
  bool is_foreign;       // a variable that lives in another image
  bool has_one_copy;     // a variable that the two versions of a function must share
  bool keeps_definition; // although it is foreign, since machine code names it
  bool is_replaced;      // a kernel that this module's file does not launch; of any item, not only a meaning
  bool is_refused;       // in a merged program, a function that can only say why it does not run
  uint64_t address;      // in a merged program: of a foreign variable, or the library's pointer to a function

  // Of a meaning. require_item() and the writer set these.
  bool is_needed[VERSION_COUNT];
  bool is_pointed_to; // a function whose address needed code takes
  size_t slot;        // in the table of addresses; 0 for none
  int hidden_from;    // the depth of the block that declares the same name; 0 for none
} PtxItem;

// In global or constant memory.
static inline bool is_ptx_variable(const PtxItem *item) {
  return item->kind == PTX_GLOBAL || item->kind == PTX_CONSTANT;
}

struct PtxModule {
  size_t number;
  Span header; // .version, .target and .address_size
  PointerList items;
  Map names;                 // a name's hash -> the definition, or else a declaration
  bool is_for_debugging;     // its tables name every item, so none can be left out
  bool is_merged;            // it is written into one text with the others; see runtime/linkable/text.h
  bool converts_to_constant; // with cvta.to.const
  bool is_needed[VERSION_COUNT], is_kept_whole;
};

typedef struct {
  PointerList modules;
  Map externals;             // a name's hash -> its meaning
  bool needs_indirect_calls; // needed code makes some
  PointerList pointed_to;    // the functions with that flag
} PtxProgram;

// The items of all its modules.
// NOLINTBEGIN(bugprone-macro-parentheses): a name
#define EACH_ITEM(item, program)                                                                             \
  EACH_POINTER(PtxModule, item##_module, (program)->modules)                                                 \
    EACH_POINTER(PtxItem, item, item##_module->items)
// NOLINTEND(bugprone-macro-parentheses)

// `text` must outlast the program.
CARRIED PtxModule *add_ptx_module(PtxProgram *program, const char *text, size_t number);
CARRIED void resolve_ptx_names(PtxProgram *program); // once all modules have been added
CARRIED void free_ptx_program(PtxProgram *program);

// Marks a meaning as needed in that version, with all that it uses.
CARRIED void require_item(PtxProgram *program, PtxItem *item, PtxVersion version);
CARRIED void require_module(PtxProgram *program, PtxModule *module);
CARRIED void require_address_of(PtxProgram *program, PtxItem *function);

// Whether that version of the code finds the variable through the table of addresses.
CARRIED bool is_addressed(const PtxItem *variable, PtxVersion version);
// Another image's kernel has no shared memory for it, and cannot launch kernels for it.
CARRIED bool can_be_portable(const PtxItem *function);

// Follows the blocks of a function, whose declarations may hide the module's names.
typedef struct {
  const PtxModule *module;
  int depth;
  PointerList hidden;
} PtxScope;

CARRIED void enter_statement(PtxScope *scope, const PtxInstruction *instruction);
CARRIED PtxItem *meaning_in(const PtxScope *scope, Span token); // or NULL
// Whether this token, which names a function, is called and does not stand for its address.
CARRIED bool is_called_by(const PtxInstruction *instruction, Span token);

// One value of a variable's initializer.
typedef struct {
  Span text;
  size_t offset;    // in bytes
  PtxItem *pointee; // whose address it is, or NULL
  int64_t addend;
  bool is_generic;    // as in generic(name)
  bool is_later_byte; // a packed structure holds an address as eight values, and this is not the first
} PtxValue;

// `value` starts as zeros. False after the last one.
CARRIED bool next_ptx_value(const PtxItem *variable, PtxValue *value);
