#include "link/compile/compile.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "base/scratch.h"
#include "device/arch.h"
#include "device/cache.h"
#include "device/constructors.h"
#include "device/watching.h"
#include "format/instruction.h"
#include "link/compile/seed.h"
#include "link/compile/stepwise.h"
#include "link/nvidia/part_cache.h"
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

// nvcc writes the object in place, because dependency files and compiler caches go by that name.
static const char *unfinished_object;
static struct stat object_before;

typedef struct {
  const char *path;
  int file;
} Lock;

static Lock lock;

static void unlock_object(void) {
  if (!lock.path) return;
  remove(lock.path);
  close(lock.file);
  lock.path = NULL;
}

// An earlier build's object stays, if nvcc did not get as far as to touch it.
static void remove_unfinished_object(void) {
  struct stat now;
  if (!unfinished_object || stat(unfinished_object, &now) != 0 || !S_ISREG(now.st_mode)) return;
  if (now.st_ctim.tv_sec != object_before.st_ctim.tv_sec ||
      now.st_ctim.tv_nsec != object_before.st_ctim.tv_nsec)
    remove(unfinished_object);
}

// -objtemp names its files after the object, so two compiles of one object must take turns.
static void lock_object(const char *object) {
  const char *path = format("%s.cudasep-lock", object);
  for (struct stat held, named;;) {
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0) return; // nvcc will say why it cannot write there
    while (flock(file, LOCK_EX) != 0 && errno == EINTR) exit_if_interrupted();
    if (fstat(file, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino) {
      lock = (Lock){path, file};
      return;
    }
    close(file);
  }
}

// Host code names other libraries' kernels and variables.
static void add_joined_flags(Toolkit *toolkit, const NvccLine *line, Strings *argv) {
  if (toolkit_release(toolkit) >= FIRST_RELEASE_THAT_HIDES &&
      !has_option(line, "--device-entity-has-hidden-visibility"))
    PUSH(*argv, "-device-entity-has-hidden-visibility=false");
}

// "90a", from the first "compute_90a" or "lto_90a" in `text`. NULL if it has none.
static const char *architecture_after(const char *text, const char *prefix) {
  const char *rest = strstr(text, prefix) ? after(strstr(text, prefix), prefix) : NULL;
  return rest ? copy_text(rest, strspn(rest, "0123456789af")) : NULL;
}

// What the line asks for, each in the form of -gencode's value.
static Strings requested_codes(const NvccLine *line) {
  Strings requests = option_values(line, "--generate-code"), codes = option_values(line, "--gpu-code");
  const char *arch = option_value(line, "--gpu-architecture");
  if (arch && codes.count) PUSH(requests, format("arch=%s,code=%s", arch, join(codes, ",")));
  if (arch && !codes.count && starts_with(arch, "lto_"))
    PUSH(requests, format("arch=compute_%s,code=%s", after(arch, "lto_"), arch));
  EACH(gpu, arch && same(arch, "native") ? local_gpus() : (Strings){0})
    PUSH(requests, format("arch=compute_%s,code=sm_%s", gpu, gpu));
  return requests;
}

// Neither the driver nor cudasep can read code for -dlto, so it gets PTX beside it. So does the machine code
// of a file that shares it with others, since a library that is opened late is linked from PTX.
static void add_readable_code(const NvccLine *line, bool is_shared, Strings *argv) {
  Strings requests = requested_codes(line);
  EACH(request, requests) {
    const char *source = strstr(request, "arch="),
               *number = source ? architecture_after(source, "compute_") : NULL;
    if (!number || !(strstr(request, "lto_") || is_shared)) continue;
    const char *with_ptx = format("*code=*compute_%s", number);
    if (!ANY(other, requests, MATCHES_ONE_OF(other, with_ptx, format("%s[!0-9af]*", with_ptx))))
      PUSH(*argv, format("-gencode=arch=compute_%s,code=compute_%s", number, number));
  }
}

static bool writes_dependencies(const NvccLine *line) {
  return has_option(line, "--generate-dependencies-with-compile") ||
         has_option(line, "--generate-nonsystem-dependencies-with-compile");
}

// nvcc would name the file and its rule after the temporary object. In a link it names them after the output,
// or with no -o after the source.
static void add_dependency_names(const NvccLine *line, const char *source, Strings *argv) {
  if (!writes_dependencies(line)) return;
  const char *target = output_path(line, format("%s.o", without_suffix(base_name(source))));
  if (!has_option(line, "--dependency-output")) ADD(argv, "-MF", format("%s.d", without_suffix(target)));
  if (!has_option(line, "--dependency-target-name"))
    ADD(argv, "-MT", has_option(line, "--output-file") ? target : base_name(target));
}

// -objtemp names its files after -o, and without that after the source, whatever -odir says.
static void name_outputs(const NvccLine *line, const char *object, bool is_temporary, Strings *argv) {
  const char *folder = option_value(line, "--output-directory");
  bool is_named = is_temporary || has_option(line, "--output-file");
  if (folder) ADD(argv, "-odir", folder);
  if (!is_named && !contains(*argv, "-objtemp")) return;
  ADD(argv, "-o", object);
  if (!is_named && folder && writes_dependencies(line) && !has_option(line, "--dependency-target-name"))
    ADD(argv, "-MT", base_name(object));
}

static bool can_take_steps(const Compilation *compilation) {
  const NvccLine *line = compilation->line;
  return (compilation->is_incremental || compilation->maps.count) && compilation->toolkit_version &&
         contains(compilation->nvcc_argv, "-objtemp") && !has_option(line, "--verbose") &&
         !needs_nvcc_itself(line);
}

// A launcher wants to see nvcc whole. After a miss, ccache runs its prefix in nvcc's place. sccache takes the
// steps itself.
static Strings settings_for_launcher(const Compilation *compilation) {
  Strings settings = {0};
  if (same(base_name(compilation->nvcc_argv.items[0]), "ccache") && compilation->is_incremental &&
      can_take_steps(compilation) && !environment("CCACHE_PREFIX") && !strchr(own_path(), ' '))
    ADD(&settings, format("CCACHE_PREFIX=%s", own_path()),
        format(BEHIND_CCACHE "=%s", compilation->identity));
  return settings;
}

// Only an architecture with a suffix has setmaxnreg. Otherwise the messages go straight to the terminal.
static CompileOutcome compile_by_nvcc(const Compilation *compilation) {
  Command command = {.argv = compilation->nvcc_argv, .environment = settings_for_launcher(compilation)};
  EACH(word, command.argv)
    if (MATCHES_ONE_OF(word, "*sm_*[0-9][af]*", "*compute_*[0-9][af]*")) command.captures = CAPTURE_ERRORS;
  if (compilation->is_incremental && !command.environment.count)
    explain("nvcc itself compiles %s", compilation->source);
  run_command(&command);
  return (CompileOutcome){command.printed ? command.printed : "", command.status};
}

// `identity` is the same in every build of this object, and differs between objects. A temporary `object` is
// not.
static void compile(Toolkit *toolkit, const Settings *settings, const NvccLine *line, const char *source,
                    const char *object, const char *identity) {
  Command command = {.argv = nvcc_compile_command(toolkit)};
  Strings flags = nvcc_flags(line, FOR_LINK);
  // Ahead of the user's flags, which may say otherwise.
  ADD(&command.argv, "-Xcompiler", "-ffunction-sections,-fdata-sections");
  add_all(&command.argv, flags);
  if (is_cuda_source(line, source)) {
    if (joins(settings) && compiles_relocatable(line)) add_joined_flags(toolkit, line, &command.argv);
    bool is_shared = (joins(settings) || settings->is_linkable) && compiles_relocatable(line);
    if (is_shared || settings->incremental) add_readable_code(line, is_shared, &command.argv);
    if (ANY(flag, flags, strstr(flag, "-flto")))
      ADD(&command.argv, "-Xcompiler", "-fno-lto"); // it hides device code from nvlink
    if (toolkit_release(toolkit) >= FIRST_RELEASE_WITH_SEED && !has_option(line, "--frandom-seed"))
      ADD(&command.argv, seed_option(line, source, identity, settings->incremental));
    // Otherwise the process id gets into the object, by way of temporary files' names.
    if (!keeps_files(line) && !is_special(object) && is_plain_name(object) &&
        !has_option(line, "--objdir-as-tempdir")) {
      ADD(&command.argv, "-objtemp");
      if (object == identity) lock_object(object);
    }
  }
  if (object != identity && !keeps_files(line))
    ADD(&command.argv, "-Xcompiler", format("\"-fdebug-prefix-map=%s=.\"", folder_of(object)));
  if (object != identity) add_dependency_names(line, source, &command.argv);
  if (is_device_file(source)) ADD(&command.argv, "-Xcompiler", "-fPIC");
  ADD(&command.argv, has_option(line, "--device-c") || is_device_file(source) ? "-dc" : "-c", source);
  name_outputs(line, object, object != identity, &command.argv);
  explain("compiling %s with a section for each function, so that binding is exact", source);
  if (stat(object, &object_before) != 0) object_before = (struct stat){0};
  unfinished_object = object;
  Compilation compilation = {line,
                             command.argv,
                             source,
                             object,
                             identity,
                             toolkit->version,
                             settings->incremental && compiles_relocatable(line),
                             prefix_maps_of(line)};
  CompileOutcome outcome = can_take_steps(&compilation) && !environment("CUDASEP_LAUNCHER")
                               ? compile_stepwise(&compilation)
                               : (CompileOutcome){0};
  if (!outcome.messages) outcome = compile_by_nvcc(&compilation);
  // nvcc forgets this one of its temporary files.
  if (contains(command.argv, "-objtemp") && !has_option(line, "--objdir-as-tempdir"))
    remove(format("%s.ltoir", object));
  fputs(outcome.messages, stderr);
  if (strstr(outcome.messages, "'setmaxnreg' ignored to maintain compatibility"))
    warn("%s: ptxas drops setmaxnreg from relocatable code, so every warp keeps the kernel's full count of "
         "registers; compile this source without -dc or -rdc, and cudasep links it beside the others",
         source);
  if (outcome.status) exit_like(&(Command){.status = outcome.status});
}

static void prepare_object(const char *path, const Settings *settings) {
  Bytes bytes = is_file(path) ? map_file(path) : (Bytes){0};
  if (!processor_for(elf_machine(bytes)) || !is_relocatable(bytes)) return;
  const Object *object = read_object(path, bytes);
  // Other compiles may run beside this one, whereas all wait for the link.
  if (settings->incremental) load_summaries(object->modules, 1);
  bool names_constructor = joins(settings) && name_registration(object, CONSTRUCTOR_ALIAS, NULL);
  if (!registers_late(object) && !names_constructor && !unwatched_calls(object)) return;
  explain("%s: moving registration ahead of static initializers", path);
  ElfDraft *draft = draft_copy(object->elf);
  hoist_registration(object, draft);
  if (unwatched_calls(object)) watch_calls(object, draft);
  if (names_constructor) name_registration(object, CONSTRUCTOR_ALIAS, draft);
  replace_with_draft(draft, path);
}

void compile_sources(Toolkit *toolkit, const Settings *settings, const NvccLine *line) {
  // In this order, it runs at exit once the children have stopped, and before a signal is raised again.
  defer_interrupts();
  atexit(unlock_object);
  atexit(remove_unfinished_object);
  EACH(source, files_of_kind(line, ARGUMENT_SOURCE)) {
    const char *object = output_path(line, format("%s.o", without_suffix(base_name(source))));
    if (is_same_file(source, object))
      fail("%s: is both the source and the output; name another output", object);
    compile(toolkit, settings, line, source, object, object);
    prepare_object(object, settings);
    unfinished_object = NULL;
    unlock_object();
  }
  if (settings->incremental) trim_cache(cache_limit());
}

void compile_sources_for_link(Toolkit *toolkit, const Settings *settings, NvccLine *line,
                              const char *link_output) {
  Table kept = {0};
  NvccLine with_objects = {0};
  EACH_REF(argument, line->arguments) {
    if (argument->kind != ARGUMENT_SOURCE) {
      PUSH(with_objects.arguments, *argument);
      continue;
    }
    const char *source = argument->value, *name = format("%s.o", without_suffix(base_name(source)));
    const char *object =
        keeps_files(line) && table_add(&kept, name, NULL) ? kept_path(line, name) : scratch_alias(name);
    if (is_same_file(source, link_output))
      fail("%s: is both a source and the output; name another output", source);
    // For relocatable code, the device link reports the resources.
    NvccLine flags = compiles_relocatable(line) ? without_option(line, "--resource-usage") : *line;
    compile(toolkit, settings, &flags, source, object, format("%s:%s", link_output, source));
    prepare_object(object, settings);
    PUSH(with_objects.arguments,
         (Argument){.kind = ARGUMENT_FILE, .value = object, .words = argument->words});
  }
  *line = with_objects;
}

void compile_behind_ccache(Strings command) {
  Toolkit toolkit = {.nvcc = command.items[0]};
  NvccLine line = read_nvcc_line(strings_from(command, 1));
  Strings sources = files_of_kind(&line, ARGUMENT_SOURCE);
  const char *object = option_value(&line, "--output-file"), *identity = environment(BEHIND_CCACHE);
  unsetenv(BEHIND_CCACHE);
  if (sources.count != 1 || !object || !toolkit_release(&toolkit)) replace_process(command);
  Compilation compilation = {&line,           command, sources.items[0],     object, identity,
                             toolkit.version, true,    prefix_maps_of(&line)};
  CompileOutcome outcome =
      can_take_steps(&compilation) ? compile_stepwise(&compilation) : (CompileOutcome){0};
  if (!outcome.messages) replace_process(command);
  fputs(outcome.messages, stderr);
  if (outcome.status) exit_like(&(Command){.status = outcome.status});
  exit(0);
}
