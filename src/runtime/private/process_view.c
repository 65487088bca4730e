#include "runtime/private/process_view.h"

#include "runtime/relocations.h"

// NOLINTBEGIN(performance-no-int-to-ptr)
static const RivalRecord *next_loaded_record(void *files, size_t file, size_t *position) {
  unsigned version;
  const RivalRecord *record;
  do record = next_signed_mark((LoadedFile *)files + file, RIVALS_SIGNATURE, position, &version);
  while (record && version != 1);
  return record;
}

static bool is_copied_from_a_library(const LoadedFile *file, const Elf64_Sym *symbol) {
  RelocationTable table = data_relocations(file);
  const Elf64_Sym *symbols = dynamic_table(file, DT_SYMTAB);
  for (const Elf64_Rela *entry = table.first; entry < table.end; entry++)
    if (ELF64_R_TYPE(entry->r_info) == RELOCATION_COPY &&
        symbols[ELF64_R_SYM(entry->r_info)].st_value == symbol->st_value)
      return true;
  return false;
}

static Export loaded_export(void *files, size_t number, const char *name) {
  const LoadedFile *file = (LoadedFile *)files + number;
  const Elf64_Sym *symbol = symbol_with_address(file, name);
  if (!symbol) return NOT_EXPORTED;
  if (symbol->st_shndx == SHN_UNDEF ||
      (!number && ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT && is_copied_from_a_library(file, symbol)))
    return EXPORTED_AS_STAND_IN;
  return ELF64_ST_BIND(symbol->st_info) == STB_GLOBAL ? EXPORTED : EXPORTED_WEAKLY;
}

// Section headers are not loaded, so .rodata is found as the segment that holds .eh_frame_hdr. Every linker
// puts the two together, and patchelf moves neither.
static FileText loaded_text(void *files, size_t number) {
  const LoadedFile *file = (LoadedFile *)files + number;
  FileText text = {.names = {dynamic_table(file, DT_STRTAB), dynamic_value(file, DT_STRSZ)}};
  EACH_SEGMENT(index, file)
    EACH_SEGMENT(segment, file)
      if (index->p_type == PT_GNU_EH_FRAME && segment->p_type == PT_LOAD &&
          index->p_vaddr - segment->p_vaddr < segment->p_filesz)
        text.constants = (Span){(const char *)(file->dlpi_addr + segment->p_vaddr), segment->p_filesz};
  return text;
}

Span extent_of(const LoadedFile *file) {
  uintptr_t start = UINTPTR_MAX, end = 0;
  EACH_SEGMENT(segment, file) {
    if (segment->p_type != PT_LOAD) continue;
    if (segment->p_vaddr < start) start = segment->p_vaddr;
    if (segment->p_vaddr + segment->p_memsz > end) end = segment->p_vaddr + segment->p_memsz;
  }
  return (Span){(const char *)(file->dlpi_addr + start), end - start};
}
// NOLINTEND(performance-no-int-to-ptr)

static int add_to_view(LoadedFile *file, size_t size, void *context) {
  (void)size;
  ProcessView *view = context;
  size_t *count = &view->referee.file_count;
  if (*count == view->room) {
    view->room = 2 * view->room + 64;
    LoadedFile *more = carried_allocate(view->room, sizeof *more);
    if (*count) memcpy(more, view->files, *count * sizeof *more);
    carried_free(view->files);
    view->files = more;
  }
  view->files[(*count)++] = *file;
  return 0;
}

static void list_files(ProcessView *view) {
  view->referee.file_count = 0;
  dl_iterate_phdr(add_to_view, view);
  view->referee.files = view->files;
}

static int note_counts(LoadedFile *file, size_t size, void *first) {
  (void)size;
  *(LoadedFile *)first = *file;
  return 1;
}

void update_view(ProcessView *view) {
  LoadedFile first;
  dl_iterate_phdr(note_counts, &first);
  if (view->files && first.dlpi_adds == view->loads && first.dlpi_subs == view->unloads) return;
  if (first.dlpi_subs != view->unloads) forget_contests(&view->referee);
  view->loads = first.dlpi_adds;
  view->unloads = first.dlpi_subs;
  // After dlmopen, the first file of the list is a library.
  view->referee = (Referee){.has_program = !*first.dlpi_name,
                            .next_record = next_loaded_record,
                            .export_of = loaded_export,
                            .text_of = loaded_text,
                            .contests = view->referee.contests};
  list_files(view);
}

void close_view(ProcessView *view) {
  forget_contests(&view->referee);
  carried_free(view->files);
  *view = (ProcessView){0};
}

size_t file_with_address(const ProcessView *view, uintptr_t address) {
  size_t number = 0;
  for (; number < view->referee.file_count; number++) {
    const LoadedFile *file = &view->files[number];
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (address >= file->dlpi_addr && lies_in_file(file, (const void *)address, 1, 0)) break;
  }
  return number;
}

size_t file_with_thread_data(ProcessView *view, uintptr_t address) {
  list_files(view); // a file's block may have been made since
  for (size_t number = 0; number < view->referee.file_count; number++)
    EACH_SEGMENT(segment, &view->files[number])
      if (segment->p_type == PT_TLS &&
          address - (uintptr_t)view->files[number].dlpi_tls_data < segment->p_memsz)
        return number;
  return view->referee.file_count;
}
