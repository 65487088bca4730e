// The constructor that a private library carries. It walks the library's dynamic relocations, and repoints
// those that the loader has resolved into a rival (runtime/private/rivals.h). Where there is no rival, it
// changes no reference.
#define CUDASEP_STUB
#include "runtime/marks.h"
#include "runtime/private/lazy_calls.h"
#include "runtime/private/process_view.h"
#include "runtime/private/thread_data.h"
#include "runtime/relocations.h"
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-suspicious-include): a piece is one object, in which these are static
#include "runtime/allocation.c"
#include "runtime/loaded_files.c"
#include "runtime/private/process_view.c"
#include "runtime/private/rivals.c"
// NOLINTEND(bugprone-suspicious-include)

#pragma weak dlsym // before glibc 2.34 it is in libdl, which the CUDA runtime loads

extern const RivalRecord cudasep_record __attribute__((visibility("hidden"))); // the link adds it
DEFINE_SIGNED_MARK(RIVALS_SIGNATURE, 1, cudasep_record, "00002");

static struct {
  LoadedFile file;
  Span extent;
  const Elf64_Sym *symbols;
  const char *names;
  const Elf64_Rela *calls;
} self;

static ProcessView view; // after the constructor, it is used only under the loader's lock

// NOLINTBEGIN(performance-no-int-to-ptr)
static _Noreturn void give_up(const char *name, const char *cause) {
  fprintf(stderr, "cudasep: %s would use another library's %s, and so its device code: %s\n",
          name_of_file(&self.file), name, cause);
  abort();
}

static bool is_within(Span span, uintptr_t address) { return address - (uintptr_t)span.start < span.size; }

static const Elf64_Sym *symbol_of(const Elf64_Rela *relocation) {
  return &self.symbols[ELF64_R_SYM(relocation->r_info)];
}

static const char *name_of(const Elf64_Rela *relocation) {
  return self.names + symbol_of(relocation)->st_name;
}

static uintptr_t place_of(const Elf64_Rela *relocation) { return self.file.dlpi_addr + relocation->r_offset; }

// A member of a group also refers to symbols that the other members' records list.
static bool may_be_listed(const Elf64_Rela *relocation) {
  return cudasep_record.group ||
         (symbol_of(relocation)->st_shndx != SHN_UNDEF &&
          find_name(listed_symbols_of(&cudasep_record), hash_of_name(name_of(relocation))));
}

// Writing to relocated places

// Pages that the loader had made read-only, and that are writable for now.
static struct {
  Span pages;
  int access;
} opened;

static void close_pages(void) {
  if (opened.pages.size) mprotect((void *)opened.pages.start, opened.pages.size, opened.access);
  opened.pages.size = 0;
}

static void open_pages_at(uintptr_t place, const char *name) {
  close_pages();
  uintptr_t page = (uintptr_t)getpagesize();
  EACH_SEGMENT(segment, &self.file) {
    uintptr_t start = self.file.dlpi_addr + segment->p_vaddr, end = start + segment->p_memsz;
    // The loader rounds the end of RELRO down to a whole page, and so does this. Any other read-only segment
    // can hold a text relocation.
    bool is_relro = segment->p_type == PT_GNU_RELRO;
    if (!is_relro && (segment->p_type != PT_LOAD || segment->p_flags & PF_W)) continue;
    uintptr_t first_page = start & -page;
    uintptr_t pages_end = (is_relro ? end : end + page - 1) & -page;
    Span pages = {(const char *)first_page, pages_end - first_page};
    if (!is_within(pages, place)) continue;
    opened.pages = pages;
    opened.access = PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0);
    if (mprotect((void *)pages.start, pages.size, opened.access | PROT_WRITE))
      give_up(name,
              "the system forbids changing its references; link it with -Bsymbolic, or with -z norelro");
  }
}

static void *writable(uintptr_t place, const char *name) {
  static uintptr_t last_writable_page; // in units of 4 KiB, the smallest page size
  if (is_within(opened.pages, place) || place >> 12 == last_writable_page) return (void *)place;
  if (lies_in_file(&self.file, (void *)place, sizeof place, PF_W))
    last_writable_page = place >> 12;
  else
    open_pages_at(place, name);
  return (void *)place;
}

static void store(uintptr_t place, uintptr_t value, const char *name) {
  __builtin_memcpy(writable(place, name), &value, sizeof value);
}

// Deciding

// The loader has resolved `name` into the file numbered `winner`. Returns the file whose definition is to be
// used instead, or NULL if the loader's choice stands.
static const LoadedFile *home_instead_of(size_t winner, const char *name) {
  size_t user = view.referee.file_count;
  if (winner == view.referee.file_count) return NULL;
  static size_t last_user;
  if (last_user >= user || view.files[last_user].dlpi_phdr != self.file.dlpi_phdr)
    last_user = file_with_address(&view, (uintptr_t)&self);
  size_t home = rightful_file(&view.referee, &cudasep_record, last_user, name, winner);
  return home == winner ? NULL : &view.files[home];
}

static const Elf64_Sym *definition_in(const LoadedFile *home, const Elf64_Rela *relocation) {
  return home->dlpi_phdr == self.file.dlpi_phdr ? symbol_of(relocation)
                                                : symbol_with_address(home, name_of(relocation));
}

static uintptr_t address_in_home(const LoadedFile *home, const Elf64_Rela *relocation) {
  const Elf64_Sym *symbol = definition_in(home, relocation);
  uintptr_t address = home->dlpi_addr + symbol->st_value;
  if (ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC) return address;
  uintptr_t (*resolver)(unsigned long, void *) = (uintptr_t(*)(unsigned long, void *))address;
  return resolver(getauxval(AT_HWCAP), NULL);
}

static int is_other_definer(LoadedFile *file, size_t size, void *name) {
  (void)size;
  return file->dlpi_phdr != self.file.dlpi_phdr && symbol_with_address(file, name);
}

// The address to which the loader would resolve the name for this file; 0 if no other file defines it. dlsym
// blocks while another thread is in dlopen, which the loader's own lazy binding does not, so it is called
// only if there is a second definition.
static uintptr_t loaders_choice(const char *name) {
  void *found = dlsym && dl_iterate_phdr(is_other_definer, (void *)name) ? dlsym(RTLD_DEFAULT, name) : NULL;
  __asm__ volatile(""); // dlsym goes by its return address, so this must not be a tail call
  return (uintptr_t)found;
}

// References that the loader has resolved

// The file into which the previous reference led. The next one usually leads there too.
typedef struct {
  size_t number;
  Span extent;
} LatestWinner;

static void bind_address(const Elf64_Rela *relocation, uintptr_t resolved, LatestWinner *winner) {
  if (!is_within(winner->extent, resolved)) {
    if (!may_be_listed(relocation)) return;
    update_view(&view);
    size_t number = file_with_address(&view, resolved);
    if (number == view.referee.file_count) return;
    *winner = (LatestWinner){number, extent_of(&view.files[number])};
  }
  if (symbol_of(relocation)->st_shndx == SHN_UNDEF && !cudasep_record.group) return;
  const LoadedFile *home = home_instead_of(winner->number, name_of(relocation));
  if (home)
    store(place_of(relocation), address_in_home(home, relocation) + (uintptr_t)relocation->r_addend,
          name_of(relocation));
}

// Repoints a reference to a thread-local variable. The general dynamic model can be pointed into any file.
// The other models need an anchor (runtime/private/thread_data.h), and so work only for this file's own
// variables.
static void bind_thread_data(const Elf64_Rela *relocation) {
  const char *name = name_of(relocation);
  uintptr_t resolved = may_be_listed(relocation) ? loaders_choice(name) : 0;
  if (!resolved) return;
  update_view(&view);
  const LoadedFile *home = home_instead_of(file_with_thread_data(&view, resolved), name);
  if (!home) return;
  uintptr_t place = place_of(relocation);
  uintptr_t offset = definition_in(home, relocation)->st_value + (uintptr_t)relocation->r_addend;
  uint64_t type = ELF64_R_TYPE(relocation->r_info);
  bool is_own = home->dlpi_phdr == self.file.dlpi_phdr;
  if (type == RELOCATION_TLS_MODULE)
    store(place, home->dlpi_tls_modid, name);
  else if (type == RELOCATION_TLS_IN_MODULE)
    store(place, offset, name);
  else if (type == RELOCATION_TLS_IN_THREAD && is_own && __cudasep_block_offset1)
    store(place, (uintptr_t)__cudasep_block_offset1(home->dlpi_tls_modid) + offset, name);
  else if (type == RELOCATION_TLS_DESCRIPTOR && is_own && __cudasep_fill_descriptor1)
    __cudasep_fill_descriptor1(writable(place, name), home->dlpi_tls_modid, offset);
  else
    give_up(name, "it is thread-local, and named by an object that the device link did not see, or by "
                  "several libraries of a group; link with cudasep-link, or make it static");
}

// Returns whether a listed function has a call that is still to be resolved.
static bool bind_table(RelocationTable table) {
  bool has_lazy_call = false;
  LatestWinner winner = {0};
  for (const Elf64_Rela *relocation = table.first; relocation < table.end; relocation++) {
    uint64_t type = ELF64_R_TYPE(relocation->r_info);
    if (!ELF64_R_SYM(relocation->r_info)) continue;
    if (type == RELOCATION_CALL || type == RELOCATION_GOT || type == RELOCATION_POINTER) {
      uintptr_t resolved;
      __builtin_memcpy(&resolved, (void *)place_of(relocation), sizeof resolved);
      resolved -= (uintptr_t)relocation->r_addend;
      if (!is_within(self.extent, resolved))
        bind_address(relocation, resolved, &winner);
      else if (type == RELOCATION_CALL && !has_lazy_call)
        has_lazy_call =
            resolved != self.file.dlpi_addr + symbol_of(relocation)->st_value && may_be_listed(relocation);
    } else if (ELF64_ST_TYPE(symbol_of(relocation)->st_info) == STT_TLS) {
      bind_thread_data(relocation);
    }
  }
  return has_lazy_call;
}

// Lazy calls

typedef struct {
  const Elf64_Rela *relocation;
  uintptr_t resolved, target;
} LazyCall;

// Runs as a callback of dl_iterate_phdr only for the loader's lock, which keeps the list of files still and
// other threads out of `view`.
static int decide_lazy_call(LoadedFile *first, size_t size, void *context) {
  (void)first, (void)size;
  LazyCall *call = context;
  update_view(&view);
  const LoadedFile *home =
      home_instead_of(file_with_address(&view, call->resolved), name_of(call->relocation));
  if (home) call->target = address_in_home(home, call->relocation);
  return 1;
}

static uintptr_t target_of_call(const Elf64_Rela *relocation) {
  LazyCall call = {relocation, 0, 0};
  int callers_error = errno;
  call.resolved = may_be_listed(relocation) ? loaders_choice(name_of(relocation)) : 0;
  if (call.resolved && !is_within(self.extent, call.resolved)) dl_iterate_phdr(decide_lazy_call, &call);
  if (call.target) STORE(*(uintptr_t *)place_of(relocation), call.target);
  errno = callers_error;
  return call.target;
}

static bool cudasep_may_bind_call(size_t number) {
  return self.symbols[ELF64_R_SYM(self.calls[number].r_info)].st_shndx != SHN_UNDEF || cudasep_record.group;
}

// Called by cudasep_first_call. The binder's own calls into libc are lazy too, and so come back here. A
// thread therefore takes a seat while it decides, and a call that finds its thread seated is left to the
// loader. A thread-local flag would be simpler, but would give every library a TLS segment.
static uintptr_t cudasep_target_of_call(size_t number) {
  static void *seats[32];
  const size_t seat_count = sizeof seats / sizeof *seats;
  const Elf64_Rela *relocation = self.calls + number;
  if (!cudasep_may_bind_call(number)) return 0;
  void *thread = thread_pointer();
  for (size_t other = 0; other < seat_count; other++)
    if (LOAD(seats[other]) == thread) return 0;
  size_t seat = 0;
  while (!__atomic_compare_exchange_n(&seats[seat], &(void *){NULL}, thread, false, __ATOMIC_SEQ_CST,
                                      __ATOMIC_SEQ_CST))
    seat = (seat + 1) % seat_count;
  uintptr_t target = target_of_call(relocation);
  STORE(seats[seat], NULL);
  return target;
}

static void take_lazy_calls(void) {
  const uintptr_t *resolver = (const uintptr_t *)dynamic_table(&self.file, DT_PLTGOT) + 2;
  self.calls = call_relocations(&self.file).first;
  cudasep_loaders_resolver = *resolver;
  if (*resolver) store((uintptr_t)resolver, (uintptr_t)cudasep_first_call, "launchers");
}
// NOLINTEND(performance-no-int-to-ptr)

static int find_self(LoadedFile *file, size_t size, void *unused) {
  (void)size, (void)unused;
  if (file->dlpi_addr > (uintptr_t)&self || !lies_in_file(file, &self, 1, 0)) return 0;
  self.file = *file;
  return 1;
}

#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Wunknown-warning-option"
#pragma GCC diagnostic ignored "-Wprio-ctor-dtor"

// Modules register at priority 100, and take the addresses of stubs and shadows from the GOT as they do.
__attribute__((constructor(98))) static void bind_against_rivals(void) {
  if (cudasep_record.symbol_slots < 2 && !cudasep_record.group) return;
  dl_iterate_phdr(find_self, NULL);
  if (!*self.file.dlpi_name) return; // a program's own definitions come first anyway
  self.extent = extent_of(&self.file);
  self.symbols = dynamic_table(&self.file, DT_SYMTAB);
  self.names = dynamic_table(&self.file, DT_STRTAB);
  bool has_lazy_call = bind_table(data_relocations(&self.file));
  has_lazy_call |= bind_table(call_relocations(&self.file));
  close_view(&view);
  if (has_lazy_call) take_lazy_calls();
  close_pages();
}

static int close_view_under_lock(LoadedFile *first, size_t size, void *unused) {
  (void)first, (void)size, (void)unused;
  close_view(&view);
  return 1;
}

__attribute__((destructor(98))) static void release_view(void) {
  if (view.files) dl_iterate_phdr(close_view_under_lock, NULL);
}
