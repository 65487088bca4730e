#include "link/cmdline/line_edits.h"

struct LineEdits {
  const HostLine *line;
  ItemEdit *items; // one for each of the line's
};

LineEdits *new_line_edits(const HostLine *line) {
  LineEdits *edits = NEW(LineEdits);
  *edits = (LineEdits){line, allocate(line->items.count, sizeof(ItemEdit))};
  return edits;
}

LineEdits *copy_of_line_edits(const LineEdits *edits) {
  LineEdits *copy = new_line_edits(edits->line);
  for (size_t i = 0; i < edits->line->items.count; i++) {
    copy->items[i] = edits->items[i];
    copy->items[i].before = strings_from(edits->items[i].before, 0);
  }
  return copy;
}

ItemEdit *edit_of_item(LineEdits *edits, const Item *item) {
  return &edits->items[INDEX_IN(edits->line->items, item)];
}

bool is_left_out(const LineEdits *edits, const Item *item) {
  return !item->words.count || edits->items[INDEX_IN(edits->line->items, item)].is_removed;
}

Strings edited_host_arguments(const LineEdits *edits) {
  const HostLine *line = edits->line;
  Strings arguments = {0};
  EACH_REF(item, line->items) {
    const ItemEdit *edit = &edits->items[INDEX_IN(line->items, item)];
    add_linker_words(line, &arguments, edit->before);
    if (edit->is_always_needed) add_linker_words(line, &arguments, STRINGS("--push-state", "--no-as-needed"));
    if (!edit->is_removed) add_item_words(line, &arguments, item);
    if (edit->is_always_needed) add_linker_word(line, &arguments, "--pop-state");
  }
  return arguments;
}
