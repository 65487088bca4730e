#include "make/compile_rules.h"

#include "audit/report/output.h"
#include "link/cmdline/settings.h"
#include "link/nvidia/toolkit.h"

typedef struct {
  Build *build;
  const Target *target;
  const char *includes, *generated; // its own and its libraries'
  Table by_flags;                   // a source and its flags -> ObjectFile
  Strings database;                 // the entries of compile_commands.json
} Compiler;

static void index_file_settings(Build *build) {
  Strings suffixes = words_in("_CPPFLAGS _CFLAGS _CXXFLAGS _NVCCFLAGS _RDC _LANGUAGE _PRIVATE_DATA");
  EACH_REF(entry, build->project->variables.entries)
    EACH(suffix, suffixes)
      if (ends_with(entry->key, suffix))
        table_add(&build->file_settings, absolute_path(build->project->folder, entry->key), entry->value);
}

const char *file_setting(const Build *build, const char *source, const char *suffix) {
  return value_of(&build->file_settings,
                  absolute_path(build->project->folder, format("%s_%s", source, suffix)));
}

// The file's value, else the target's. `variable` is set to the one that gave it.
static const char *choice_for(const Compiler *compiler, const char *source, const char *suffix,
                              const char **variable) {
  const char *own = file_setting(compiler->build, source, suffix);
  *variable = format("%s_%s", *own ? source : compiler->target->name, suffix);
  return either(own, setting_of(compiler->target, suffix));
}

static bool is_relocatable(const Compiler *compiler, const char *source) {
  const char *variable, *value = choice_for(compiler, source, "RDC", &variable);
  return is_switched_on(variable, either(value, "1"));
}

static const char *label_for(const Compiler *compiler, const char *source) {
  const char *variable, *value = choice_for(compiler, source, "LANGUAGE", &variable);
  if (same(one_of(variable, value, "cuda host"), "cuda") || ends_with(source, ".cu")) return "NVCC";
  return ends_with(source, ".c") ? "CC" : "CXX";
}

static const char *flags_for(const Compiler *compiler, const char *source, const char *suffix) {
  return LINE(project_value(compiler->build, suffix), setting_of(compiler->target, suffix),
              file_setting(compiler->build, source, suffix));
}

// The -O3 of "-Xptxas -O3" is for another tool.
static bool sets_host_level(const char *flags) {
  const char *previous = "";
  EACH(word, words_in(flags)) {
    bool is_forwarded = IS_ONE_OF(previous, "-Xptxas", "--ptxas-options", "-Xcicc", "-Xnvlink", "-Xlinker");
    if (!is_forwarded && MATCHES_ONE_OF(word, "-O*", "--optimize*")) return true;
    previous = word;
  }
  return false;
}

// nvcc warns of a second -O, so the default gives way.
static const char *optimized(const Build *build, const char *flags) {
  bool has_level = has_switch(build->project, "CUDASEP_DEBUG") || sets_host_level(flags);
  return LINE(when(!has_level, "-O2"), flags);
}

// nvcc would split -DPAIR=1,2 at the comma. The backslash is doubled where the shell will take one away.
static const char *with_commas_escaped(const char *flags) {
  Strings pieces = {0};
  for (const char *word; *flags; flags += strlen(word)) {
    word = copy_text(flags, *flags == ' ' ? 1 : strcspn(flags, " "));
    bool is_definition = MATCHES_ONE_OF(word, "-D*", "['\"]-D*") && !strstr(word, "\\,");
    PUSH(pieces, is_definition ? replace_all(word, ",", strpbrk(word, "'\"") ? "\\," : "\\\\,") : word);
  }
  return join(pieces, "");
}

const char *nvcc_basics(const Build *build) {
  bool has_lines = has_switch(build->project, "CUDASEP_LINEINFO");
  return LINE("-forward-unknown-to-host-compiler", build->cuda.host_compiler,
              has_switch(build->project, "CUDASEP_DEBUG") ? "-g -G" : when(has_lines, "-lineinfo"));
}

// A role in the environment must not reach the targets that have another.
const char *role_option(const Build *build, const Target *target) {
  if (target->traits & COMPILED_TO_JOIN) return "--cudasep-role=joined";
  return when(*project_value(build, "CUDASEP_ROLE"), "--cudasep-role=private");
}

const char *incremental_option(const Build *build) {
  return when(has_switch(build->project, "CUDASEP_INCREMENTAL"), "--cudasep-incremental");
}

static const char *cuda_flags(const Compiler *compiler, const char *source) {
  const Build *build = compiler->build;
  return LINE("-x cu", nvcc_basics(build), "-Xcompiler -fPIC", role_option(build, compiler->target),
              incremental_option(build),
              when(compiler->target->traits & HIDDEN, "-Xcompiler -fvisibility=hidden"), compiler->includes,
              with_commas_escaped(flags_for(compiler, source, "CPPFLAGS")),
              optimized(build, flags_for(compiler, source, "NVCCFLAGS")));
}

// For NVCC the flags alone, and otherwise the compiler too.
static const char *compile_flags(const Compiler *compiler, const char *source, const char *label) {
  const Build *build = compiler->build;
  if (same(label, "NVCC")) {
    bool relocatable = is_relocatable(compiler, source);
    CodeForms forms = {.lto = relocatable && compiler->target->traits & COMPILED_FOR_LTO,
                       .ptx = relocatable && compiler->target->traits & NEEDS_PTX ? PTX_FOR_EACH
                                                                                  : PTX_FOR_NEWEST};
    return LINE(relocatable ? "-dc" : "-c",
                gencode_flags(build->project, archs_of(&build->cuda, compiler->target), forms),
                cuda_flags(compiler, source));
  }
  return LINE(project_value(build, label), "-c -fPIC",
              when(compiler->target->traits & HIDDEN, "-fvisibility=hidden"),
              when(has_switch(build->project, "CUDASEP_DEBUG"), "-g"), compiler->includes,
              flags_for(compiler, source, "CPPFLAGS"), each_with("-isystem ", build->cuda.includes),
              optimized(build, flags_for(compiler, source, same(label, "CC") ? "CFLAGS" : "CXXFLAGS")));
}

// Without it and -objtemp, nvcc's process id gets into the output. cudasep-cc adds both for relocatable code.
static const char *random_seed(const Build *build, const char *output) {
  return when(build->cuda.release >= FIRST_RELEASE_WITH_SEED,
              option("-frandom-seed=", output + strlen(build->project->out)));
}

// It names nvcc itself, which is what editors know.
static void add_to_database(Compiler *compiler, ObjectFile object, const char *label, const char *flags) {
  const Build *build = compiler->build;
  EACH(word, words_matching(words_in(flags), "--cudasep-*"))
    flags = replace_all(flags, format(" %s", word), "");
  const char *command =
      LINE(when(same(label, "NVCC"), shell_word(build->cuda.nvcc)), flags, "-o", object.file, object.source);
  PUSH(compiler->database,
       format("{\"directory\": %s, \"file\": %s, \"output\": %s, \"command\": %s}",
              quoted(build->project->folder), quoted(object.source), quoted(object.file), quoted(command)));
}

static ObjectFile object_for(Compiler *compiler, const char *source) {
  const Build *build = compiler->build;
  const char *path = normal_path(build->project, source);
  if (ends_with(source, ".o")) return (ObjectFile){path, path, true};
  const char *label = label_for(compiler, source), *flags = compile_flags(compiler, source, label);
  ObjectFile **known = (ObjectFile **)table_place(&compiler->by_flags,
                                                  LINE(absolute_path(build->project->folder, source), flags));
  if (*known) {
    print_line(format("%s: | %s", (*known)->file, compiler->generated));
    return **known;
  }
  const char *file = format("%sobj/%s/%s%s.o", build->project->out, compiler->target->name,
                            when(*path == '/', "_"), replace_all(path, "../", "__/"));
  *known = NEW(ObjectFile);
  **known = (ObjectFile){file, source, starts_with(flags, "-dc ")};
  add_to_database(compiler, **known, label, flags);
  if (same(label, "NVCC"))
    flags = LINE(project_value(build, "CUDASEP_CC"), flags,
                 when(!(*known)->is_module, LINE("-objtemp", random_seed(build, file))));
  print_step(build, label, file, LINE(source, when(same(label, "NVCC"), TOOLS), "|", compiler->generated),
             LINE(flags, depfile_flags(build, file), "-o", file));
  return **known;
}

// PTX for the oldest architecture runs on all of them.
static void print_ptx_rule(const Compiler *compiler) {
  const Build *build = compiler->build;
  const Target *target = compiler->target;
  Strings listed = paths_of(target, "SOURCES"), sources = words_matching(listed, SOURCE_PATTERNS),
          archs = archs_of(&build->cuda, target);
  if (sources.count != 1 || words_matching(listed, HEADER_PATTERNS).count + 1 < listed.count ||
      target->whole.count)
    REFUSE(variable_of(target, "SOURCES"),
           "PTX is not linked and so comes from one source; build a fatbin or a cubin from several");
  print_step(
      build, "NVCC", target->file, LINE(sources.items[0], TOOLS, "|", compiler->generated),
      LINE(project_value(build, "CUDASEP_CC"), "-ptx",
           archs.count ? option("-arch=compute_", archs.items[0]) : project_value(build, "CUDASEP_GENCODE"),
           when(is_relocatable(compiler, sources.items[0]), "-rdc=true"),
           cuda_flags(compiler, sources.items[0]), random_seed(build, target->file),
           depfile_flags(build, target->file), "-o", target->file));
}

static void start_target(Compiler *compiler, const Target *target) {
  Targets givers = merged_lists(only(target), target->libraries);
  Strings includes = {0}, generated = {0};
  EACH(giver, givers) {
    add_all(&includes, paths_of(giver, "INCLUDES"));
    add_all(&generated, paths_of(giver, "DEPENDS"));
    add_all(&generated, words_matching(paths_of(giver, "SOURCES"), HEADER_PATTERNS));
  }
  compiler->target = target;
  compiler->includes = each_with("-I", unique(includes));
  compiler->generated = join(unique(generated), " ");
}

void print_compile_rules(Build *build) {
  Compiler compiler = {.build = build};
  index_file_settings(build);
  EACH(target, build->project->targets) {
    start_target(&compiler, target);
    if (same(setting_of(target, "FORMAT"), "ptx")) {
      print_ptx_rule(&compiler);
      continue;
    }
    Strings sources = words_matching(paths_of(target, "SOURCES"), SOURCE_PATTERNS " *.o");
    ObjectFiles *objects = NEW(ObjectFiles);
    Table listed = {0};
    EACH(source, sources)
      if (table_add(&listed, absolute_path(build->project->folder, source), NULL))
        PUSH(*objects, object_for(&compiler, source));
    table_add(&build->objects, target->name, objects);
  }
  print_variable("cudasep.database", format("[\n%s\n]", join(compiler.database, ",\n")));
}

Strings objects_of(const Build *build, const Target *target, bool only_modules) {
  const ObjectFiles *objects = table_get(&build->objects, target->name);
  Strings files = {0};
  EACH_REF(object, *objects)
    if (object->is_module || !only_modules) PUSH(files, object->file);
  return files;
}
