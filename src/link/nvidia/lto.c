#include "link/nvidia/lto.h"

#include "base/file.h"
#include "base/scratch.h"
#include "device/arch.h"
#include "format/elf_file.h"
#include "format/file_kind.h"
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define NVVM_OPTION "-nvvmpath="
#define SPLIT_OPTION "-split-compile"
#define LIBDEVICE_VARIABLE "NVVMIR_LIBRARY_DIR="

// With one thread nvlink does not split the code, and then optimizes it slightly differently. Two are the
// fewest that keep the image independent of the machine's load. The most is one digit: see forget_threads().
enum { FEWEST_THREADS = 2, MOST_THREADS = 9 };

// Where nvcc tells nvlink to look; NULL if its dry run did not say.
static const char *own_nvvm_folder(const Recipe *recipe) {
  const char *libdevice = word_with_prefix(recipe->environment, LIBDEVICE_VARIABLE);
  return libdevice ? folder_of(libdevice) : NULL;
}

// The toolkit's libnvvm, if it is not where nvlink looks for it; otherwise NULL.
static const char *misplaced_libnvvm(const char *nvvm) {
  if (!nvvm || is_file(path_in(nvvm, "lib64/libnvvm.so"))) return NULL;
  EACH(place, STRINGS("lib64", "../lib", "../lib64")) {
    const char *folder = path_in(nvvm, place);
    Strings names;
    list_folder(folder, &names);
    EACH(name, names)
      if (starts_with(name, "libnvvm.so")) return real_path(path_in(folder, name));
  }
  return NULL;
}

// nvlink writes its options into the image, so a temporary folder's name would make each build differ. The
// tools reach the folder through a descriptor that they inherit, whose number is the same in every run.
static const char *lasting_name_for(const char *folder) {
  enum { DESCRIPTOR = 200 };
  int opened = open(folder, O_PATH | O_CLOEXEC);
  int inherited = fcntl(opened, F_DUPFD, DESCRIPTOR);
  if (inherited < 0) fail("cannot keep %s open: %s; raise the limit of open files", folder, strerror(errno));
  close(opened);
  return format("/proc/self/fd/%d", inherited);
}

// A folder to use in place of the toolkit's nvvm; NULL if that one will do. It is made once for each run.
static const char *stand_in_for_nvvm(const Recipe *recipe) {
  static const char *stand_in;
  const char *nvvm = own_nvvm_folder(recipe);
  const char *library = misplaced_libnvvm(nvvm);
  if (!library) return NULL;
  if (stand_in) return stand_in;
  explain("showing nvlink where %s is: the toolkit has no nvvm/lib64/libnvvm.so", library);
  const char *lib64 = scratch_alias("lib64");
  const char *folder = folder_of(lib64);
  if (mkdir(lib64, 0700) != 0 || symlink(library, path_in(lib64, "libnvvm.so")) != 0 ||
      symlink(path_in(real_path(nvvm), "libdevice"), path_in(folder, "libdevice")) != 0)
    fail_to_write(lib64);
  stand_in = lasting_name_for(folder);
  return stand_in;
}

void set_nvvm_path(Strings *argv, const Recipe *recipe) {
  const char *stand_in = stand_in_for_nvvm(recipe);
  const char *folder = stand_in ? stand_in : own_nvvm_folder(recipe);
  if (!folder) return;
  const char *option = format(NVVM_OPTION "%s", folder);
  if (!word_with_prefix(*argv, NVVM_OPTION))
    PUSH(*argv, option);
  else if (stand_in)
    *argv = MAP(Strings, word, *argv, starts_with(word, NVVM_OPTION) ? option : word);
}

static bool add_threads(Job *job) {
  size_t threads = job->threads && job->threads < FEWEST_THREADS ? FEWEST_THREADS : job->threads;
  ADD(&job->command.argv, SPLIT_OPTION, format("%zu", threads));
  return true;
}

// A note in the cubin may list the tools' options. The number of threads there is the only
// trace of the machine's load, so it is overwritten with 0.
static void forget_threads(Job *job) {
  const char *path = value_after(job->command.argv, "-o");
  Bytes output = path && is_file(path) && !job->command.status ? map_file(path) : (Bytes){0};
  if (file_kind(output) != KIND_CUBIN) return;
  const Section *note = section_named(read_elf(path, output), ".note.nv.tkinfo");
  for (uint64_t at = 0; note && at < note->bytes.size; at++) {
    const char *text = text_at(note->bytes, at);
    const char *count = text ? after(text, SPLIT_OPTION " ") : NULL;
    if (count && isdigit((unsigned char)count[0]) && count[1] == ' ')
      overwrite_file(path, note->header.sh_offset + at + (uint64_t)(count - text), bytes_of_text("0"));
  }
}

// CUDA 12.4 knows the option, and prints an error message for it. From sm_100 on, the threads of 12.8 and of
// 13.2 give other machine code from run to run. Releases between the tried ones count as faulty.
static bool splits_reliably(unsigned release, Strings argv) {
  if (release < 1206) return false;
  const char *target = word_with_prefix(argv, "--arch=");
  if (!target) target = word_with_prefix(argv, "-arch=");
  Arch arch;
  bool is_before_sm_100 = target && parse_arch(target, &arch) && arch.number < 100;
  return is_before_sm_100 || release == 1209 || release == 1300 || release >= 1305;
}

void give_threads(Job *job, Toolkit *toolkit) {
  bool user_has_chosen = ANY(word, job->command.argv, strstr(word, SPLIT_OPTION));
  if (user_has_chosen || !splits_reliably(toolkit_release(toolkit), job->command.argv)) return;
  job->most_threads = MOST_THREADS;
  job->prepare = add_threads;
  job->conclude = forget_threads;
}

// nvcc derives -nvvmpath from the folder of libdevice, which its profile sets. So nvcc runs without the
// profile, and gets the profile's variables from the environment.
Strings nvcc_for_lto(Toolkit *toolkit, const Recipe *recipe) {
  const char *stand_in = stand_in_for_nvvm(recipe);
  if (!stand_in) return STRINGS(nvcc_of(toolkit));
  const char *libdevice = path_in(stand_in, "libdevice");
  Strings command = STRINGS("env");
  EACH(setting, recipe->environment)
    if (!starts_with(setting, "NVCC_")) PUSH(command, setting); // those were set for the dry run
  PUSH(command, format(LIBDEVICE_VARIABLE "%s", libdevice));
  ADD(&command, nvcc_of(toolkit), "--dont-use-profile", "--libdevice-directory", libdevice);
  return command;
}
