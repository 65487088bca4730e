#include "link/host/hidden_kernels.h"

#include "format/demangle.h"
#include "host/entities.h"
#include "link/host/linker_errors.h"

#define VISIBLE "-device-entity-has-hidden-visibility=false"
#define GLOBAL_STUB "-static-global-template-stub=false"

// A kernel or device variable that the linker missed, and the input that has it.
typedef struct {
  const Object *holder;
  Entity entity;
} Holding;

typedef struct {
  const Table *unresolved;
  Table holdings;     // spelling key -> Holding
  Table hidden_users; // spelling key -> the Object from nvcc whose reference is hidden
  InputObjects libraries;
  bool has_cuda_sources;
} Search;

static Entities entities_in(const Object *object) {
  Objects alone = {0};
  PUSH(alone, object);
  const HostCode *host =
      is_shared_library(object) ? read_linked_code(read_binary(object->elf)) : read_object_code(alone);
  return host ? find_entities(host, &(Addresses){0}) : (Entities){0};
}

static void search_object(Search *search, const Object *object) {
  if (!object->has_device_code || object->opaque) return;
  EACH_REF(entity, entities_in(object)) {
    const char *key = spelling_key(entity->name);
    if (!table_has(search->unresolved, key)) continue;
    Holding *holding = TABLE_ITEM(&search->holdings, key, Holding);
    if (!holding->holder) *holding = (Holding){object, *entity};
  }
  EACH_REF(symbol, object->symbols)
    if (!symbol->defined && symbol->visibility == STV_HIDDEN)
      table_add(&search->hidden_users, spelling_key(symbol->name), object);
}

// The linker takes no member for a local symbol, so all members are searched.
static void search_file(Search *search, const InputFile *file) {
  if (is_from_nvidia(file->path) || starts_with(base_name(file->path), "libcudadevrt")) return;
  for (size_t i = 0; i < object_count(file); i++) {
    if (file->archive && !may_hold_device_code(member_bytes(&file->archive->members.items[i]))) continue;
    const InputObject *input = member_object(file, i);
    if (input) search_object(search, input->object);
  }
}

// Whether other objects can name it; for a library, whether that exports it.
static bool is_global(const Holding *holding) {
  return ANY_REF(symbol, holding->holder->symbols,
                 symbol->defined && symbol->bind != STB_LOCAL && same(symbol->name, holding->entity.name));
}

static const char *title_of(const Holding *holding) {
  return format("the %s %s", holding->entity.kernel ? "kernel" : "device variable",
                demangle(holding->entity.name));
}

static const char *cause_in_object(const Search *search, const Holding *holding) {
  const char *object = holding->holder->name, *name = holding->entity.name;
  if (is_global(holding)) {
    const InputObject *user = FIND(library, search->libraries, imports_symbol(library->object, name));
    if (!user) return NULL; // then it is a matter of the order of archives
    return format("%s needs %s, which is hidden in %s, as CUDA 13 does by default. Compile %s with " VISIBLE
                  ", and link both files with -cudart shared",
                  user->object->name, title_of(holding), object, object);
  }
  if (!holding->entity.kernel)
    return format("%s is local to %s, as each is without -rdc. Compile that source and its users with "
                  "-rdc=true, or reach the variable through a host function in that source",
                  title_of(holding), object);
  if (!is_template(name))
    return format("%s is static in %s. Launch it from that source, or take `static` off", title_of(holding),
                  object);
  return format("%s is instantiated in %s, and without -rdc, CUDA 13 makes a template kernel local to its "
                "source. Compile that source with " GLOBAL_STUB " or -rdc=true, or put the template's "
                "definition into its header",
                title_of(holding), object);
}

// The flags that a library's source needs, to export the kernel or variable.
static const char *flags_to_export(const Holding *holding) {
  bool may_be_whole = !section_named(holding->holder->elf, RELOCATABLE_CODE_SECTION);
  if (holding->entity.kernel) return is_template(holding->entity.name) ? VISIBLE " " GLOBAL_STUB : VISIBLE;
  return may_be_whole ? "-rdc=true " VISIBLE : VISIBLE;
}

static const char *cause_in_library(const Holding *holding, bool is_hidden, const Object *user) {
  const char *library = holding->holder->name;
  if (!is_global(holding))
    return format(
        "%s is in %s, which does not export it: CUDA 13 hides kernels and device variables. Compile "
        "its source and its users with %s, see that no version script or -fvisibility=hidden hides "
        "it, and link both files with -cudart shared. Or use it through a host function of that "
        "library",
        title_of(holding), library, flags_to_export(holding));
  if (!is_hidden) return NULL;
  return format("%s exports %s, but %s was compiled to find it in its own file, as CUDA 13 does by default. "
                "Compile that with " VISIBLE ", and link both files with -cudart shared",
                library, title_of(holding), user ? user->name : "the source that names it");
}

// No input shows what the symbol is. It may be in a source that nvcc compiled for this link, or be left to
// the loader. The linker's and the C++ runtime's own hidden symbols start with an underscore.
static const char *possible_cause(const char *name) {
  if (*name == '_') return NULL;
  bool may_be_template_kernel = starts_with(name, "void ") && strchr(name, '<');
  return format(
      "if %s is a kernel or device variable, CUDA 13 looks for it only in the file that is being "
      "linked. Add the object that defines it%s; or, to find it in another file, compile both with " VISIBLE,
      name, may_be_template_kernel ? ", compiled with " GLOBAL_STUB " or -rdc=true" : "");
}

static const char *cause_of(const Search *search, const char *key, const Unresolved *symbol) {
  const Holding *holding = table_get(&search->holdings, key);
  const Object *user = table_get(&search->hidden_users, key);
  if (!holding)
    return user || (symbol->is_hidden && search->has_cuda_sources) ? possible_cause(symbol->name) : NULL;
  if (is_shared_library(holding->holder)) return cause_in_library(holding, user || symbol->is_hidden, user);
  return cause_in_object(search, holding);
}

Strings hidden_kernel_causes(const Table *unresolved, const Inputs *inputs, InputObjects libraries,
                             bool has_cuda_sources) {
  Search search = {.unresolved = unresolved, .libraries = libraries, .has_cuda_sources = has_cuda_sources};
  EACH_REF(entry, inputs->files.entries)
    if (entry->value) search_file(&search, entry->value);
  Strings causes = {0};
  EACH_REF(entry, unresolved->entries) ADD(&causes, cause_of(&search, entry->key, entry->value));
  return causes;
}
