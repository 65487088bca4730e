#include "device/names.h"

#include "base/text.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *id_after(const char *name, const char *marker) {
  const char *found = starts_with(name, "_Z") ? NULL : strstr(name, marker);
  return found && found[strlen(marker)] == '_' ? found + strlen(marker) : NULL;
}

const char *registrar_id(const char *name) { return id_after(name, REGISTRAR); }

const char *wrapper_id(const char *name) { return id_after(name, WRAPPER); }

bool is_registration_symbol(const char *name) { return registrar_id(name) || wrapper_id(name); }

const char *symbol_prefix_of(const char *name) {
  const char *marker = strstr(name, registrar_id(name) ? REGISTRAR : WRAPPER);
  return copy_text(name, marker ? (size_t)(marker - name) : 0);
}

// An id reads _HASH_LENGTH_SOURCE_MORE.
const char *module_source(const char *id) {
  const char *field = *id ? strchr(id + 1, '_') : NULL;
  char *source = NULL;
  size_t length = field ? strtoul(field + 1, &source, 10) : 0;
  return length && length < strlen(source) ? copy_text(source + 1, length) : id;
}

bool is_device_runtime(const char *id) { return strstr(id, "_22_cuda_device_runtime_cu"); }

bool is_runtime_call(const char *name) {
  const char *rest = after(name + (starts_with(name, "__") ? 2 : 0), "cuda");
  return rest && isupper((unsigned char)*rest);
}

bool is_variable_registrar(const char *name) {
  return IS_ONE_OF(name, "__cudaRegisterVar", "__cudaRegisterManagedVar", "__cudaRegisterTexture",
                   "__cudaRegisterSurface");
}

bool is_allocator(const char *name) {
  const char *code = after(name, "_Z");
  if (code)
    return starts_with(code, "nw") || starts_with(code, "na") || starts_with(code, "dl") ||
           starts_with(code, "da");
  return IS_ONE_OF(name, "malloc", "calloc", "realloc", "reallocarray", "free", "free_sized",
                   "free_aligned_sized", "cfree", "memalign", "posix_memalign", "aligned_alloc", "valloc",
                   "pvalloc", "malloc_usable_size");
}

bool is_type_information(const char *name) { return starts_with(name, "_ZTI") || starts_with(name, "_ZTS"); }

bool is_vtable(const char *name) {
  return starts_with(name, "_ZTV") || starts_with(name, "_ZTT") || starts_with(name, "_ZTC");
}

const char *local_static_scope(const char *name) {
  if (name[0] != '_' || name[1] != 'Z') return NULL;
  if (name[2] == 'Z') return name + 3;
  return name[2] == 'G' && (name[3] == 'V' || name[3] == 'R') && name[4] == 'Z' ? name + 5 : NULL;
}

bool is_guard(const char *name) { return starts_with(name, "_ZGV"); }
