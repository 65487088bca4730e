// The code that libraries carry, over a CUDA runtime that only writes down what it is asked.
#include "base/file.h"
#include "base/memory.h"
#include "base/vector.h"
#include "check.h"
#include "runtime/bound/linked_cubin.h"
#include "runtime/bound/translations.h"
#include "runtime/joined/between_loads.h"
#include "runtime/joined/link_cache.h"
#include "runtime/loaded_files.h"
#include "runtime/registration.h"
#include <glob.h>
#include <stdlib.h>

static Strings calls;
static __attribute__((used)) int marked_data = 9;
static const char linked_code[] = "a cubin, as far as the cache can tell";

// NOLINTBEGIN(bugprone-reserved-identifier, readability-non-const-parameter)
void **__cudaRegisterFatBinary(const Wrapper *image) {
  PUSH(calls, format("image %s %s", (const char *)image->modules[0], (const char *)image->modules[1]));
  return (void **)image;
}

void __cudaRegisterFatBinaryEnd(void **handle) { PUSH(calls, handle ? "end" : "end of nothing"); }

void __cudaUnregisterFatBinary(void **handle) { (void)handle; }

void __cudaRegisterVar(void **handle, void *shadow, const char *address, const char *name, int is_extern,
                       size_t size, int is_constant, int is_global) {
  (void)handle, (void)shadow, (void)address, (void)is_extern, (void)is_global;
  PUSH(calls, format("variable %s %zu %d", name, size, is_constant));
}
// NOLINTEND(bugprone-reserved-identifier, readability-non-const-parameter)

static void first_callback(void **handle) { PUSH(calls, handle ? "first" : "no handle"); }
static void second_callback(void **handle) { PUSH(calls, handle ? "second" : "no handle"); }

static void an_image_registers_once_all_its_modules_have_called(void) {
  static const void *fatbins[3];
  static const Wrapper a = {.fatbin = "a"}, b = {.fatbin = "b"}, linked = {.modules = fatbins};
  static const OfferedVariable variables[] = {{"ours", 4, 1, 0}, {"of_another_image", 8, 0, 1}};
  static const Wrapper *modules[2];
  static Callback callbacks[2];
  static char shadows[2];
  static const OfferedVariables offer = {NULL, 2, variables, shadows};
  static Image image = {&linked, modules, fatbins, callbacks, 2, 2, 0, &offer, 0, NULL, NULL, NULL};
  calls = (Strings){0};
  call_in(&image, 1, second_callback, &b);
  call_in(&image, 1, second_callback, &b);
  CHECK(!calls.count);
  call_in(&image, 0, first_callback, &a);
  CHECK_WORDS(calls, "[image a b][first][second][variable ours 4 1][end]");
}

static bool is_cached(LinkKey key) {
  const char *entry = (const char *)read_link_cache(key);
  return entry && same(entry, linked_code);
}

static void the_cache_serves_only_whole_entries_for_the_same_code(void) {
  JoinedModule module = {.digest = {1, 2}}, *modules[] = {&module};
  setenv("CUDASEP_CACHE", "made/on/demand", 1);
  unsetenv("CUDA_CACHE_DISABLE");
  LinkKey key = key_of_modules(modules, 1), longer = key;
  add_to_key(&longer, 80);
  CHECK(!is_cached(key));
  write_link_cache(key, linked_code, sizeof linked_code);
  CHECK(is_cached(key) && !is_cached(longer));
  module.digest[1]++;
  CHECK(!is_cached(key_of_modules(modules, 1)));
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  CHECK(!is_cached(key));
  unsetenv("CUDA_CACHE_DISABLE");
  glob_t entries;
  CHECK(!glob("made/on/demand/*", 0, NULL, &entries) && entries.gl_pathc == 1);
  overwrite_file(entries.gl_pathv[0], 40, bytes_of_text("damage"));
  globfree(&entries);
  CHECK(!is_cached(key));
}

static void each_pointer_is_at_one_of_its_two_places(void) {
  enum { COUNT = 5000 };
  static PointerSource sources[COUNT];
  static uint64_t versions[COUNT][VERSION_COUNT];
  PointerList list = {0};
  for (size_t i = 0; i < COUNT; i++) {
    versions[i][NEAR_VERSION] = 2 * i + 1;
    versions[i][PORTABLE_VERSION] = 2 * i + 2;
    sources[i] = (PointerSource){UINT64_C(0x7f0000000000) + 256 * i, versions[i]};
    append_pointer(&list, &sources[i]);
  }
  unsigned bits = bits_for_translations(COUNT);
  TranslationTable table = lay_out_translations(&list, bits);
  for (size_t i = 0; i < 2 * (size_t)COUNT; i++) {
    const Translation *half = table.entries + (i % 2 << bits);
    uint64_t pointer = sources[i / 2].pointer, found = 0;
    for (unsigned choice = 0; choice < 2; choice++) {
      const Translation *entry = &half[place_of_pointer(pointer, table.factor, bits, choice)];
      if (entry->from == pointer) found = entry->to;
    }
    CHECK(found == i + 1);
  }
}

// It has the function "other" and the variable "count".
typedef struct {
  Elf64_Ehdr header;
  Elf64_Shdr sections[4];
  Elf64_Sym symbols[3];
  char names[16];
} TinyCubin;

static TinyCubin tiny_cubin(void) {
  return (TinyCubin){
      .header = {.e_shoff = offsetof(TinyCubin, sections), .e_shnum = 4},
      .sections = {{0},
                   {.sh_type = SHT_SYMTAB,
                    .sh_offset = offsetof(TinyCubin, symbols),
                    .sh_size = 3 * sizeof(Elf64_Sym),
                    .sh_link = 2},
                   {.sh_offset = offsetof(TinyCubin, names)}},
      .symbols = {{0}, {1, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, 3, 0, 1}, {7, STT_OBJECT, 0, 3, 0, 4}},
      .names = "\0other\0count"};
}

static void a_bound_variable_becomes_an_undefined_one(void) {
  TinyCubin cubin = tiny_cubin();
  Map names = {0};
  map_put(&names, joined_hash("count"), &cubin);
  map_put(&names, joined_hash("other"), &cubin);
  undefine_variables((unsigned char *)&cubin, &names);
  CHECK(cubin.symbols[2].st_shndx == SHN_UNDEF && cubin.symbols[2].st_size == 4);
  CHECK(cubin.symbols[1].st_shndx == 3);
}

DEFINE_MARK(3, marked_data);

static int look_at_file(LoadedFile *file, size_t size, void *seen) {
  (void)size;
  size_t position = 0;
  unsigned kind = 0;
  if (lies_in_file(file, &marked_data, sizeof marked_data, PF_W)) {
    CHECK_TEXT(name_of_file(file), "the program");
    CHECK(!lies_in_file(file, linked_code, sizeof linked_code, PF_W));
    CHECK(is_listed("libc.so.6", libraries_needed_by(file)));
    CHECK(has_dynamic_string(file, "globfre") && !has_dynamic_string(file, "cudaMemcpyToSymbol"));
    CHECK(next_mark(file, &position, &kind) == &marked_data && kind == MARK_OF_VARIABLES);
    ++*(int *)seen;
  } else if (same(soname_of(file), "libc.so.6")) {
    CHECK(exported_by(file, "setenv") == (void *)setenv && !exported_by(file, "no_such_function"));
    ++*(int *)seen;
  }
  CHECK(!next_mark(file, &position, &kind));
  return 0;
}

static void count_call(void *count) { ++*(int *)count; }

static void loaded_files_are_read_as_the_loader_reads_them(void) {
  int seen = 0, runs = 0;
  dl_iterate_phdr(look_at_file, &seen);
  CHECK(seen == 2);
  run_between_loads(count_call, &runs);
  CHECK(runs == 1);
}

int main(void) {
  an_image_registers_once_all_its_modules_have_called();
  the_cache_serves_only_whole_entries_for_the_same_code();
  each_pointer_is_at_one_of_its_two_places();
  a_bound_variable_becomes_an_undefined_one();
  loaded_files_are_read_as_the_loader_reads_them();
  return failures > 0;
}
