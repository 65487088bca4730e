#include "audit/load/shared_shadow.h"

// The plugin with which the file is opened; NULL if it is loaded at the start.
static const Loaded *plugin_of(const Loaded *file) {
  while (file && !file->opened) file = file->loader;
  return file;
}

// Files register in their constructors. Among files that are loaded together, the loader runs a library's
// before its users', and otherwise goes from the last file to the first.
static bool registers_before(const Loaded *file, const Loaded *other) {
  if (plugin_of(file) != plugin_of(other)) return file->order < other->order;
  return depends_on(other, file) || (!depends_on(file, other) && file->order > other->order);
}

// Where the file's own definition of an exported symbol binds; nowhere if it has none.
static Definition binding_of(const Loaded *file, const char *name) {
  for (size_t i = 1; file->bindings && i < file->binary->symbols.count; i++)
    if (file->binary->symbols.items[i].defined && same(file->binary->symbols.items[i].name, name))
      return file->bindings[i];
  return (Definition){0};
}

// Whether each kernel that `file` launches, and that uses `variable`, has its stub in common with `first`.
// The runtime then launches the kernel in the image of `first`, which registered that stub earlier.
static bool launches_only_in(Usages *usages, Loaded *file, const Loaded *first, const char *variable) {
  const Ownership *ownership = ownership_of(file);
  const DeviceNode *node = node_named(&ownership->graph, variable);
  if (!node || node->symbol.managed) return false;
  bool *using = no_nodes(&ownership->graph);
  using[node->number] = true;
  with_users(&ownership->graph, using);
  Entities entities = entities_of(file);
  for (size_t i = 0; i < entities.count; i++) {
    const DeviceNode *kernel = entities.items[i].kernel ? ownership->traits[i].node : NULL;
    if (!kernel || !using[kernel->number] || !usage_of(usages, file)->in_use[i]) continue;
    const Loaded *stub_home = binding_of(file, entities.items[i].name).file;
    if (!stub_home || stub_home != binding_of(first, entities.items[i].name).file) return false;
  }
  return true;
}

bool has_one_copy_in_use(Usages *usages, const char *name, Definition shadow) {
  Files registering = FILTER(Files, file, usages->process->files,
                             holds_device_code(file->binary) && binding_of(file, name).file == shadow.file);
  const Loaded *first = shadow.file;
  EACH(file, registering)
    if (registers_before(file, first)) first = file;
  const DeviceNode *variable = node_named(&ownership_of(shadow.file)->graph, name);
  return variable && variable->symbol.weak &&
         ALL(file, registering, file == first || launches_only_in(usages, file, first, name));
}
