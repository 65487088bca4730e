#include "link/rewrite/group.h"

#include "base/text.h"
#include "device/names.h"
#include "link/rewrite/edits.h"

// Symbol -> the path of the library on the line that exports it, for those with the group's prefix.
static Table exported_by_group(const Inputs *inputs, const Settings *settings) {
  Table names = {0};
  EACH(operand, inputs->operands) {
    const Object *library = operand->file->archive ? NULL : operand->file->objects[0]->object;
    if (!library || !is_shared_library(library)) continue;
    EACH(symbol, library->symbols)
      if (symbol->defined && starts_with(symbol->name, settings->prefix))
        table_add(&names, symbol->name, operand->file->path);
  }
  return names;
}

Strings drop_modules_held_by_group(Inputs *inputs, const Settings *settings) {
  Table exported = exported_by_group(inputs, settings);
  Strings holders = {0};
  EACH(operand, inputs->operands) {
    InputObjects objects = objects_with_modules(operand->file);
    EACH(input, objects) {
      const Object *object = (*input)->object;
      if (!object->modules.count || is_shared_library(object)) continue;
      const char *holder =
          table_get(&exported, prefixed(settings, format(WRAPPER "%s", object->modules.items[0]->id)));
      if (!holder) continue;
      explain("leaving %s to %s, which holds it for the group", object->name, holder);
      (*input)->dropped = true;
      if (!contains(holders, holder)) PUSH(holders, holder);
    }
  }
  return holders;
}

// The infix keeps a short prefix from making a name that means something else.
static const char *name_in_group(const Settings *settings, const char *name) {
  return format("%s__in_group_%s", settings->prefix, name);
}

void keep_references_in_group(const Plan *plan, const Bindings *bindings, Strings *exports) {
  const Settings *settings = plan->request.settings;
  Table exported = exported_by_group(plan->request.inputs, settings), defined = {0};
  EACH(input, plan->selection.objects)
    EACH(symbol, (*input)->object->symbols)
      if (symbol->defined && symbol->bind != STB_LOCAL) table_add(&defined, symbol->name, NULL);
  EACH(input, plan->selection.objects)
    EACH(symbol, (*input)->object->symbols) {
      if (symbol->bind != STB_GLOBAL || symbol->visibility != STV_DEFAULT) continue;
      size_t index = (size_t)(symbol - (*input)->object->symbols.items);
      if (symbol->defined && table_has(&bindings->bound, symbol->name)) {
        PUSH(*exports, name_in_group(settings, symbol->name));
        draft_add_alias(draft_of(*input), index, LAST(*exports), STB_GLOBAL);
      } else if (!table_has(&defined, symbol->name) &&
                 table_has(&exported, name_in_group(settings, symbol->name))) {
        draft_rename_symbol(draft_of(*input), index, name_in_group(settings, symbol->name));
      }
    }
}
