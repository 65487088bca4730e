// The files of one process, in the order in which the loader would load them. What takes time to learn about
// a file, such as its call graph, is worked out when a check first asks for it.
#pragma once
#include "audit/code/runtime.h"
#include "audit/code/static_runtime.h"
#include "host/library_search.h"
#include "policy/binding_record.h"
#include "policy/joining.h"

typedef struct Loaded Loaded;
typedef VECTOR(Loaded *) Files;

typedef struct {
  Loaded *file; // NULL if nothing defines the symbol
  size_t symbol;
} Definition;

// When a file is loaded, each of its -dc modules calls a function of a device link, its registrar.
typedef struct {
  const Unit *module;
  Loaded *caller, *receiver; // the receiver is NULL if nothing defines the registrar
} Call;

typedef VECTOR(Call) Calls;

struct Loaded {
  const Binary *binary;
  const char *name; // its path, for people
  size_t order;     // its index in the process
  Loaded *loader;   // the file that first needed it, or the program that opens it; else NULL
  Needer needer;    // the same chain, as the search for libraries wants it
  bool opened;      // as a plugin
  Files needs;
  Files *scope; // where its symbols are looked up, in order
  RuntimeKind runtime;
  KnownRuntimes *known_runtimes; // of the whole process; NULL for a file that is analysed alone

  // From bind_symbols().
  Definition *bindings; // for each symbol; NULL in a file that has nothing to do with CUDA
  Table repointed;      // symbols that the file's constructor takes back -> the rival that the loader chose
  JoinedFiles joined;   // its joined device links
  Calls made, received; // by its modules, and by its device link
  bool taken_over;      // its modules register with another file's device link, which holds them all
  Loaded *home;         // the file whose image holds its device code; NULL if no device link covers that

  // Worked out when first asked for.
  CallGraph *graph;
  Ownership *ownership;
  BindingRecord *record;
  Table *copies; // its VariableCopy records, by name; use copy_in()
};

typedef struct {
  const char *name;
  const Loaded *needed_by;
} MissingLibrary;

typedef struct {
  Files files;
  VECTOR(MissingLibrary) missing;
} Process;

Entities entities_of(Loaded *file);
const CallGraph *graph_of(Loaded *file);
const CallGraph *outline_of(Loaded *file); // perhaps unfinished: only `host` and `passed_over` are sure
const Ownership *ownership_of(Loaded *file);
const BindingRecord *record_of(Loaded *file);
size_t tracing_cost(const Loaded *file); // the bytes that graph_of() has yet to decode

bool depends_on(const Loaded *file, const Loaded *library); // directly, or through other libraries
bool have_other_images(const Loaded *a, const Loaded *b);
bool have_other_runtimes(const Loaded *a, const Loaded *b);
bool is_complete_process(const Process *process); // only NVIDIA's libraries are missing, if any
bool is_part_of_joined_image(const Loaded *file); // it has joined modules, or stores their image

// Decides which joined files share an image, and which use their optimized kernels, with one set for each
// group. Plugins count as opened before the first launch.
typedef struct {
  JoinedFiles files;
  const JoinedSet *set;
} JoinedGroup;

typedef VECTOR(JoinedGroup) JoinedGroups;
JoinedGroups place_joined_files(const Process *process); // after bind_symbols()

typedef VECTOR(const Binary *) Binaries;

typedef struct {
  const Binary *program; // or NULL
  Binaries plugins;      // opened in this order
  bool local;            // with RTLD_LOCAL, and not RTLD_GLOBAL
  Strings library_path;  // searched ahead of LD_LIBRARY_PATH
} LoadRequest;

Process load_process(const LoadRequest *request);

// Fills in each file's `bindings`, as they will be once the loader and the files' constructors have run.
void bind_symbols(Process *process);
void repoint_bindings(const Process *process); // the constructors' part of that

// Whether the loader looks for the symbol in other files before this one.
bool is_looked_up_first(const Binary *binary, size_t symbol);
