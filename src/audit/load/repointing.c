// A private library's constructor points some symbols back at the library's own definitions, if the loader
// bound them into a rival. This predicts the result by running the same code (runtime/private/rivals.h), on
// files in place of loaded libraries.
#include "audit/load/process.h"

#include "policy/rival_record.h"

// One file, as the callbacks of that code see it.
typedef struct {
  Loaded *file;
  RivalRecords records;
  Table *exports; // name -> Symbol, once it is needed
} View;

static const RivalRecord *next_record_in(void *files, size_t file, size_t *position) {
  RivalRecords records = ((View *)files)[file].records;
  return *position < records.count ? records.items[(*position)++] : NULL;
}

static const Symbol *exported_symbol(View *view, const char *name) {
  if (!view->exports) {
    view->exports = NEW(Table);
    EACH_REF(symbol, view->file->binary->symbols)
      if ((symbol->defined || symbol->value) && symbol->bind != STB_LOCAL)
        table_add(view->exports, symbol->name, symbol);
  }
  return table_get(view->exports, name);
}

static Export export_in(void *files, size_t file, const char *name) {
  View *view = (View *)files + file;
  const Binary *binary = view->file->binary;
  const Symbol *symbol = exported_symbol(view, name);
  if (!symbol) return NOT_EXPORTED;
  if (!symbol->defined || binary->copied[INDEX_IN(binary->symbols, symbol)]) return EXPORTED_AS_STAND_IN;
  return symbol->bind == STB_GLOBAL ? EXPORTED : EXPORTED_WEAKLY;
}

static Span span_of(Bytes bytes) { return (Span){(const char *)bytes.data, bytes.size}; }

static FileText text_in(void *files, size_t file) {
  const ElfFile *elf = ((View *)files)[file].file->binary->elf;
  const Section *index = section_named(elf, ".eh_frame_hdr");
  return (FileText){span_of(index ? segment_at(elf, index->header.sh_addr) : (Bytes){0}),
                    span_of(section_bytes(elf, ".dynstr"))};
}

// `view` is of another file, or of the one whose symbol `index` is being repointed.
static Definition definition_in(View *view, const Loaded *file, size_t index) {
  if (view->file == file) return (Definition){view->file, index};
  const Symbol *symbol = exported_symbol(view, file->binary->symbols.items[index].name);
  return (Definition){view->file, INDEX_IN(view->file->binary->symbols, symbol)};
}

static void repoint(Referee *referee, const RivalRecord *record, Loaded *file) {
  View *views = referee->files;
  for (size_t i = 1; i < file->binary->symbols.count; i++) {
    const Symbol *symbol = &file->binary->symbols.items[i];
    Loaded *definer = file->bindings[i].file;
    if (!definer || definer == file || !file->binary->referenced[i]) continue;
    if (!symbol->defined && !record->group) continue; // only a group has definitions outside the file
    // If the program has a copy of the variable, the loader binds to that. `bindings` names the library that
    // it was copied from.
    bool has_stand_in = referee->has_program && symbol->type != STT_FUNC &&
                        export_in(views, 0, symbol->name) == EXPORTED_AS_STAND_IN;
    size_t winner = has_stand_in ? 0 : definer->order;
    size_t home = rightful_file(referee, record, file->order, symbol->name, winner);
    if (home == winner) continue;
    file->bindings[i] = definition_in(&views[home], file, i);
    table_add(&file->repointed, symbol->name, definer);
  }
}

void repoint_bindings(const Process *process) {
  View *views = allocate(process->files.count, sizeof *views);
  EACH(file, process->files) views[file->order] = (View){file, read_rival_records(file->binary->elf), NULL};
  Referee referee = {views,
                     process->files.count,
                     process->files.count && process->files.items[0]->binary->dynamic.program,
                     next_record_in,
                     export_in,
                     text_in,
                     NULL};
  EACH(file, process->files)
    EACH(record, views[file->order].records) {
      if (file->bindings && !file->binary->dynamic.program) repoint(&referee, record, file);
      forget_contests(&referee);
    }
}
