#include "link/group.h"

#include "base/text.h"
#include "link/edits.h"
#include "link/settings.h"
#include "model/names.h"

// Symbol -> the path of the library on the line that exports it, for those with the group's prefix.
static Table exported_by_group(const Inputs *inputs) {
  Table names = {0};
  EACH(input, inputs->list) {
    const Object *library = input->file->archive ? NULL : input->file->parts[0]->object;
    if (!library || !is_shared_library(library)) continue;
    EACH(symbol, library->symbols)
      if (symbol->defined && starts_with(symbol->name, settings.prefix))
        table_add(&names, symbol->name, input->file->path);
  }
  return names;
}

Strings drop_modules_held_by_group(Inputs *inputs) {
  Table exported = exported_by_group(inputs);
  Strings holders = {0};
  EACH(input, inputs->list) {
    Parts parts = parts_with_modules(input->file);
    EACH(part, parts) {
      const Object *object = (*part)->object;
      if (!object->modules.count || is_shared_library(object)) continue;
      const char *holder = table_get(&exported, prefixed(format(WRAPPER "%s", object->modules.items[0]->id)));
      if (!holder) continue;
      explain("leaving %s to %s, which holds it for the group", object->name, holder);
      (*part)->dropped = true;
      if (!contains(holders, holder)) PUSH(holders, holder);
    }
  }
  return holders;
}

// The infix keeps a short prefix from making a name that means something else.
static const char *name_in_group(const char *name) {
  return format("%s__in_group_%s", settings.prefix, name);
}

void keep_references_in_group(const Plan *plan, const Reach *reach, Strings *exports) {
  Table exported = exported_by_group(plan->inputs), defined = {0};
  EACH(part, plan->selection.objects)
    EACH(symbol, (*part)->object->symbols)
      if (symbol->defined && symbol->bind != STB_LOCAL) table_add(&defined, symbol->name, NULL);
  EACH(part, plan->selection.objects)
    EACH(symbol, (*part)->object->symbols) {
      if (symbol->bind != STB_GLOBAL || symbol->visibility != STV_DEFAULT) continue;
      size_t index = (size_t)(symbol - (*part)->object->symbols.items);
      if (symbol->defined && table_has(&reach->bound, symbol->name)) {
        PUSH(*exports, name_in_group(symbol->name));
        draft_add_alias(draft_of(*part), index, LAST(*exports), STB_GLOBAL);
      } else if (!table_has(&defined, symbol->name) && table_has(&exported, name_in_group(symbol->name))) {
        draft_rename_symbol(draft_of(*part), index, name_in_group(symbol->name));
      }
    }
}
