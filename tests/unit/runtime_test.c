// The code that libraries carry, over a CUDA runtime and driver that only write down what they are asked.
#include "base/file.h"
#include "base/memory.h"
#include "base/vector.h"
#include "check.h"
#include "runtime/bound/linked_cubin.h"
#include "runtime/joined/between_loads.h"
#include "runtime/joined/cuda_calls.h"
#include "runtime/joined/driver_link.h"
#include "runtime/loaded_files.h"
#include "runtime/registration.h"
#include <glob.h>
#include <stdlib.h>

static Strings calls;
static __attribute__((used)) int gpu_major = 9;
static int link_error;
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

static int succeed(void) { return 0; }

static int get_attribute(int *value, int attribute) {
  enum { MAJOR = 75 };
  *value = attribute == MAJOR ? gpu_major : 0;
  return 0;
}

static int complete_link(void *state, const void **cubin, size_t *size) {
  (void)state;
  PUSH(calls, "link");
  *cubin = linked_code;
  *size = sizeof linked_code;
  return link_error;
}

void *runtime_function(void **cache, const char *name) {
  (void)cache;
  return same(name, "cudaDeviceGetAttribute") ? (void *)get_attribute : (void *)succeed;
}

void *driver_function(void **cache, const char *name) {
  (void)cache;
  return same(name, "cuLinkComplete") ? (void *)complete_link : (void *)succeed;
}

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
  static Image image = {&linked, modules, fatbins, callbacks, 2, 2, 0, &offer, 0, NULL, NULL};
  calls = (Strings){0};
  call_in(&image, 1, second_callback, &b);
  call_in(&image, 1, second_callback, &b);
  CHECK(!calls.count);
  call_in(&image, 0, first_callback, &a);
  CHECK_WORDS(calls, "[image a b][first][second][variable ours 4 1][end]");
}

static size_t links_in_two_runs(JoinedModule *module) {
  calls = (Strings){0};
  for (int run = 0; run < 2; run++) {
    DriverLink link = link_by_driver(&module, 1);
    CHECK(link_error ? !link.fatbin && strstr(link.log, "209")
                     : same((char *)link.fatbin + CUBIN_OFFSET, linked_code));
  }
  return calls.count;
}

static void the_cache_serves_only_the_same_code_on_the_same_gpu(void) {
  static const uint64_t empty_fatbin[2];
  JoinedModule module = {
      .file = &(JoinedFile){.has_details = true}, .fatbin = empty_fatbin, .digest = {1, 2}};
  setenv("CUDASEP_CACHE", "made/on/demand", 1);
  unsetenv("CUDA_CACHE_DISABLE");
  CHECK(links_in_two_runs(&module) == 1);
  gpu_major = 8;
  CHECK(links_in_two_runs(&module) == 1);
  glob_t entries;
  CHECK(!glob("made/on/demand/*", 0, NULL, &entries) && entries.gl_pathc == 1);
  overwrite_file(entries.gl_pathv[0], CUBIN_OFFSET + 40, bytes_of_text("damage"));
  globfree(&entries);
  CHECK(links_in_two_runs(&module) == 1);
  module.digest[1]++;
  link_error = 209;
  CHECK(links_in_two_runs(&module) == 2);
  link_error = 0;
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  CHECK(links_in_two_runs(&module) == 2);
}

// The address of "pointed" is taken, and it calls "called". Nothing leads to "other".
typedef struct {
  Elf64_Ehdr header;
  Elf64_Shdr sections[5];
  Elf64_Sym symbols[5];
  int32_t graph[8];
  char names[32], code[3];
} TinyCubin;

static TinyCubin tiny_cubin(void) {
  enum { CALL_GRAPH = 0x70000001, FUNCTION = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC) };
  return (TinyCubin){.header = {.e_shoff = offsetof(TinyCubin, sections), .e_shnum = 5},
                     .sections = {{0},
                                  {.sh_type = SHT_SYMTAB,
                                   .sh_offset = offsetof(TinyCubin, symbols),
                                   .sh_size = 5 * sizeof(Elf64_Sym),
                                   .sh_link = 2},
                                  {.sh_offset = offsetof(TinyCubin, names)},
                                  {.sh_offset = offsetof(TinyCubin, code)},
                                  {.sh_type = CALL_GRAPH,
                                   .sh_offset = offsetof(TinyCubin, graph),
                                   .sh_size = 8 * sizeof(int32_t)}},
                     .symbols = {{0},
                                 {1, FUNCTION, 0, 3, 0, 1},
                                 {9, FUNCTION, 0, 3, 1, 1},
                                 {16, FUNCTION, 0, 3, 2, 1},
                                 {22, STT_OBJECT, 0, 3, 0, 4}},
                     .graph = {0, -1, 1, 2, 0, -2, 1, 0},
                     .names = "\0pointed\0called\0other\0count"};
}

static void only_code_behind_a_pointer_must_stay_the_same(void) {
  TinyCubin before = tiny_cubin(), now = before;
  now.code[2]++;
  CHECK(!changed_function((unsigned char *)&before, (unsigned char *)&now));
  now.code[1]++;
  CHECK_TEXT(changed_function((unsigned char *)&before, (unsigned char *)&now), "called");
}

static void a_bound_variable_becomes_an_undefined_one(void) {
  TinyCubin cubin = tiny_cubin();
  Map names = {0};
  map_put(&names, joined_hash("count"), &cubin);
  map_put(&names, joined_hash("other"), &cubin);
  undefine_variables((unsigned char *)&cubin, &names);
  CHECK(cubin.symbols[4].st_shndx == SHN_UNDEF && cubin.symbols[4].st_size == 4);
  CHECK(cubin.symbols[3].st_shndx == 3);
}

DEFINE_MARK(3, gpu_major);

static int look_at_file(LoadedFile *file, size_t size, void *seen) {
  (void)size;
  size_t position = 0;
  unsigned kind = 0;
  if (lies_in_file(file, &gpu_major, sizeof gpu_major, PF_W)) {
    CHECK_TEXT(name_of_file(file), "the program");
    CHECK(!lies_in_file(file, linked_code, sizeof linked_code, PF_W));
    CHECK(is_listed("libc.so.6", libraries_needed_by(file)));
    CHECK(has_dynamic_string(file, "globfre") && !has_dynamic_string(file, "cudaMemcpyToSymbol"));
    CHECK(next_mark(file, &position, &kind) == &gpu_major && kind == MARK_OF_VARIABLES);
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
  the_cache_serves_only_the_same_code_on_the_same_gpu();
  only_code_behind_a_pointer_must_stay_the_same();
  a_bound_variable_becomes_an_undefined_one();
  loaded_files_are_read_as_the_loader_reads_them();
  return failures > 0;
}
