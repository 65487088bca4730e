#include "make/link_rules.h"

#include "link/cmdline/settings.h"
#include "make/compile_rules.h"

typedef struct {
  const char *label, *output, *options;
  Strings inputs;
  Targets flag_givers; // whose -L and -l may name archives with device code, such as static cuFFT
  // Archives inside a shared library that the target uses. They are linked only if device code is missing
  // without them; otherwise a call of their host functions would move from that library to a second copy.
  Targets fallbacks;
  Targets shared; // on the line so that an undefined symbol is reported with the library that holds it
  // One of the target's objects that has no module. Beside it, nvlink keeps the kernels that host code may
  // name. What it holds does not matter, so an edit of it is no reason to link again.
  const char *host_object;
} DeviceStep;

static const char *file_of(const Target *target) { return target->file; }

// The archives that these take whole, and so hold.
static Targets inside(Targets targets) {
  Targets archives = having(targets, ARCHIVE), all = {0};
  EACH(archive, archives) all = merged_lists(all, archive->whole);
  return all;
}

// An archive that another holds goes ahead of it, so that ld does not take its members twice. It stays off
// the line if the other is taken whole itself.
Strings library_words(const Target *target, Targets libraries, const char *(*name_of)(const Target *)) {
  Targets rest = without(libraries, inside(libraries));
  Targets ordered =
      without(merged_lists(libraries, rest), inside(merged_lists(target->whole, having(libraries, SEALED))));
  Strings words = {0};
  EACH(library, ordered) {
    if (is_among(target->whole, library))
      ADD(&words, "-Wl,--whole-archive", name_of(library), "-Wl,--no-whole-archive");
    else
      ADD(&words, name_of(library));
  }
  return words;
}

// The files that a link reads through its flags, as prerequisites.
static const char *named_files(const char *flags) {
  Strings files = words_matching(words_in(flags), "[!-]*.a [!-]*.o [!-]*.so");
  flags = replace_all(replace_all(flags, ",", " "), "--version-script ", "--version-script=");
  EACH(script, words_matching(words_in(flags), "--version-script=*"))
    PUSH(files, after(script, "--version-script="));
  return format("$(wildcard %s)", join(plain_words(files), " "));
}

// Device links

static const char *searched_libraries(const Build *build, Targets givers) {
  const char *flags = LINE(project_value(build, "LDFLAGS"), settings_of(givers, "LDFLAGS"),
                           settings_of(givers, "LDLIBS"), project_value(build, "LDLIBS"));
  return join(plain_words(words_matching(words_in(replace_all(flags, "-L ", "-L")), "-L* -l* *.a")), " ");
}

// A group that is not joined with the rest has a name, and its libraries join only each other.
static const char *group_option(const Target *target) {
  const Target *group = target->group ? target->group : target;
  return when(group->members.count && !same(group->role, "joined"),
              option("--cudasep-group=", prefix_of(group)));
}

static const char *linkable_option(const Target *target) {
  return when(target->traits & LINKABLE, "--cudasep-linkable");
}

static void print_device_step(const Build *build, const Target *target, DeviceStep step) {
  const Project *project = build->project;
  const char *searched = searched_libraries(build, step.flag_givers),
             *shared = join(files_of(step.shared), " "),
             *host_object = step.host_object ? step.host_object : "";
  const char *needs =
      LINE(join(files_of(step.fallbacks), " "), named_files(searched), TOOLS, "|", shared, host_object);
  const char *inputs = listed_arguments(build, format("%s.device", target->name), step.inputs, &needs);
  CodeForms forms = {.ptx = same(setting_of(target, "FORMAT"), "cubin") ? NO_PTX : PTX_FOR_NEWEST};
  print_step(build, step.label, step.output, needs,
             LINE(project_value(build, "CUDASEP_CC"), role_option(build, target), group_option(target),
                  linkable_option(target), incremental_option(build),
                  gencode_flags(project, archs_of(&build->cuda, target), forms),
                  when(links_with_lto(target), "-dlto"), nvcc_basics(build),
                  when(has_switch(project, "CUDASEP_COMPRESS"), "-Xfatbin -compress-all"),
                  project_value(build, "NVCCFLAGS"), setting_of(target, "NVCCFLAGS"), step.options, "-o",
                  step.output, inputs, host_object,
                  each_with("--cudasep-fallback=", files_of(step.fallbacks)), shared, searched));
}

static DeviceStep device_link_of(const Build *build, const Target *target) {
  return (DeviceStep){.label = "DLINK",
                      .output = format("%sobj/%s.dlink.o", build->project->out, target->name),
                      .options = "-dlink -Xcompiler -fPIC"};
}

// Returns the object, or "" if the host link needs none.
static const char *print_device_link(const Build *build, const Target *target) {
  DeviceStep step = device_link_of(build, target);
  step.inputs = objects_of(build, target, true);
  add_all(&step.inputs, files_of(device_archives(target)));
  step.flag_givers = merged_lists(only(target), device_archives(target));
  bool is_needed = step.inputs.count;
  if (is_needed) {
    step.fallbacks = fallback_archives(target);
    step.shared = shared_libraries(target);
    step.host_object = FIND(object, objects_of(build, target, false), !contains(step.inputs, object));
  } else {
    // Any input serves. Host code needs this link only for a vendor's archive, which has every architecture.
    Strings inputs = objects_of(build, target, false);
    add_all(&inputs, files_of(target->held));
    if (inputs.count) PUSH(step.inputs, inputs.items[0]);
    is_needed = MATCHES_ONE_OF(searched_libraries(build, merged_lists(only(target), target->held)),
                               "*_static*", "*.a*");
  }
  print_device_step(build, target, step);
  return when(is_needed, step.output);
}

static void print_image_rule(const Build *build, const Target *target) {
  const ObjectFiles *objects = table_get(&build->objects, target->name);
  const char *form = either(setting_of(target, "FORMAT"), "fatbin");
  Strings archs = archs_of(&build->cuda, target);
  EACH_REF(object, *objects)
    if (!object->is_module)
      REFUSE(variable_of(target, "SOURCES"),
             "'%s' is not compiled as relocatable CUDA and would be left out of the image; see _LANGUAGE and "
             "_RDC",
             object->source);
  if (same(form, "cubin") && archs.count > 1)
    REFUSE(variable_of(target, "ARCHS"),
           "a cubin holds one architecture and the list is '%s'; name one here or build a fatbin",
           join(archs, " "));
  Targets archives = having(target->libraries, OPEN);
  DeviceStep step = {.label = "DLINK",
                     .output = target->file,
                     .options = option("-dlink -", form),
                     .inputs = objects_of(build, target, true),
                     .flag_givers = merged_lists(only(target), archives)};
  add_all(&step.inputs, files_of(archives));
  print_device_step(build, target, step);
}

// Archives

// "q" keeps two members of one name, and "D" leaves out dates.
static void print_archive_rule(const Build *build, const Target *target) {
  Strings objects = objects_of(build, target, false);
  print_line(format("%s: | %s", target->file, join(files_of(target->first), " ")));
  if (target->traits & SEALED) {
    add_all(&objects, library_words(target, device_archives(target), file_of));
    print_device_step(
        build, target,
        (DeviceStep){.label = "SEAL",
                     .output = target->file,
                     .options = option("-lib --cudasep-seal --cudasep-symbol-prefix=", prefix_of(target)),
                     .inputs = objects,
                     .flag_givers = merged_lists(only(target), device_archives(target))});
    return;
  }
  const char *taken = join(sorted(files_of(without(target->whole, inside(target->whole)))), " "),
             *needs = taken;
  const char *archiver = project_value(build, "AR"),
             *members = listed_arguments(build, format("%s.host", target->name), objects, &needs);
  const char *merge =
      LINE("&& sh", shell_word(path_in(project_value(build, "cudasep.home"), "cudasep/merge-archives")),
           shell_quoted(archiver), target->file, taken);
  print_step(build, "AR", target->file, needs,
             LINE(archiver, "qcsD", target->file, members, when(*taken, merge)));
}

// Host links

static const char *soname_of_target(const Target *target) {
  const char *version = setting_of(target, "VERSION");
  return format("lib%s.so%s", target->name,
                option(".", either(setting_of(target, "SOVERSION"), text_before(version, "."))));
}

Strings names_of_output(const Build *build, const Target *target) {
  const char *version = either(setting_of(target, "VERSION"), setting_of(target, "SOVERSION"));
  Strings names = {0};
  if (target->traits & (SHARED | GROUPS))
    ADD(&names, format("%s%s", target->file, option(".", version)),
        format("%slib/%s", build->project->out, soname_of_target(target)));
  ADD(&names, target->file);
  return unique(names);
}

const char *inherited(const Target *target, const char *suffix) {
  return settings_of(merged_lists(only(target), having(target->libraries, ARCHIVE)), suffix);
}

const char *runtime_libraries(const Target *target) {
  return same(target->runtime, "static") ? "-lcudart_static -lrt -lpthread -ldl" : "-lcudart";
}

static const char *run_path(const char *folder) { return option("-Xlinker -rpath=", shell_word(folder)); }

static const char *flags_of_kind(const Build *build, const Target *target) {
  if (!(target->traits & PROGRAMS))
    return LINE("-shared -Wl,-rpath,'$ORIGIN'",
                when(!(target->traits & PLUGINS), option("-Wl,-soname,", soname_of_target(target))));
  Strings folders = sorted(words_in(LINE("lib", project_value(build, "CUDASEP_LIBDIR"))));
  EACH(folder, folders) *PLACE(folder) = format("-Wl,-rpath='$ORIGIN/../%s'", folder);
  return join(folders, " ");
}

// gcc, gfortran and mpicc leave out the C++ library, which nvcc's objects need.
static const char *toolkit_flags(const Build *build, const Target *target, const char *linker) {
  Strings paths =
      words_in(table_has(&build->project->variables, "CUDASEP_RPATH") ? project_value(build, "CUDASEP_RPATH")
                                                                      : join(build->cuda.libraries, " "));
  EACH(path, paths) *PLACE(path) = run_path(path);
  return LINE(each_with("-L", build->cuda.libraries), each_with("-L", build->cuda.stubs), join(paths, " "),
              "-Wl,--push-state,--as-needed -lcudadevrt", runtime_libraries(target),
              when(!same(linker, project_value(build, "CXX")), "-lstdc++ -lm"), "-Wl,--pop-state");
}

// A hidden library does not export the archives that it merely uses.
static const char *library_flags(const Build *build, const Target *target) {
  Strings flags = {0};
  EACH(archive, target->held)
    if (target->traits & HIDDEN && !(archive->traits & HIDDEN) && !is_among(target->whole, archive))
      PUSH(flags, option("-Wl,--exclude-libs=", base_name(archive->file)));
  EACH(library, target->libraries)
    if (!(library->traits & (ANY_KIND | ARCHIVE)))
      PUSH(flags, run_path(absolute_path(build->project->folder, folder_of(library->file))));
  return join(flags, " ");
}

static void print_host_step(const Build *build, const Target *target, const char *options, Strings inputs) {
  const char *linker = either(setting_of(target, "LINKER"), project_value(build, "CUDASEP_LINKER"));
  const char *flags =
      LINE(project_value(build, "LDFLAGS"), inherited(target, "LDFLAGS"), library_flags(build, target));
  // With no driver installed, a library's -lcuda can be resolved only by naming the stub again.
  const char *libraries =
      LINE(inherited(target, "LDLIBS"), project_value(build, "LDLIBS"),
           when(contains(words_in(settings_of(target->libraries, "LDLIBS")), "-lcuda"), "-lcuda"));
  const char *needs =
      LINE(join(paths_of(target, "DEPENDS"), " "), TOOLS, named_files(LINE(flags, libraries)));
  const char *listed = listed_arguments(build, format("%s.host", target->name), inputs, &needs);
  // A joined library holds nothing of the joined libraries that it uses, so an edit there does not relink it.
  bool stands_apart = target->traits & JOINED && target->traits & (SHARED | PLUGINS);
  const char *apart = when(stands_apart, join(files_of(having(shared_libraries(target), JOINED)), " "));
  Strings names = names_of_output(build, target);
  print_step(
      build, "LINK", names.items[0],
      format("$(filter-out %s,%s) | %s", apart, needs, LINE(apart, join(files_of(target->first), " "))),
      LINE(project_value(build, "CUDASEP_LINK"), options, linker, flags_of_kind(build, target), flags, "-o",
           names.items[0], listed, libraries, toolkit_flags(build, target, linker)));
  // Make reads the time of a link's target, which after a return to an earlier version would be too old.
  for (const char **name = names.items + 1; *name; name++)
    print_step(build, "LN", *name, name[-1], LINE("ln -s", base_name(name[-1]), *name, "&& touch -c", *name));
}

static void add_data_option(Strings *words, const char *owner, const char *value, const char *file) {
  if (!*value) return;
  bool is_private = is_switched_on(format("%s_PRIVATE_DATA", owner), value);
  PUSH(*words, option(is_private ? "--cudasep-private=" : "--cudasep-share-file=", file));
}

static void print_linked_file_rule(const Build *build, const Target *target) {
  const ObjectFiles *objects = table_get(&build->objects, target->name);
  Targets archives = having(target->libraries, ARCHIVE);
  Strings inputs = objects_of(build, target, false);
  add_all(&inputs, words_in(print_device_link(build, target)));
  add_all(&inputs, library_words(target, target->libraries, file_of));
  EACH_REF(object, *objects)
    add_data_option(&inputs, object->source, file_setting(build, object->source, "PRIVATE_DATA"),
                    object->file);
  EACH(archive, archives)
    add_data_option(&inputs, archive->name, setting_of(archive, "PRIVATE_DATA"), archive->file);
  Strings exports = words_in(settings_of(
      merged_lists(only(target), target->traits & PROGRAMS ? (Targets){0} : target->held), "EXPORTS"));
  EACH(pattern, exports) *PLACE(pattern) = shell_quoted(option("--cudasep-export=", pattern));
  print_host_step(build, target,
                  LINE(option("--cudasep-role=", target->role),
                       option("--cudasep-symbol-prefix=", setting_of(target, "SYMBOL_PREFIX")),
                       group_option(target),
                       target->group ? option("--cudasep-member=", soname_of_target(target->group)) : "",
                       linkable_option(target), incremental_option(build), join(exports, " ")),
                  inputs);
}

// Groups

static Strings device_inputs(const Target *member) {
  Strings inputs = words_matching(paths_of(member, "SOURCES"), "*.cu");
  EACH(archive, device_archives(member)) PUSH(inputs, archive->name);
  return inputs;
}

// Hidden members would each have the host data of their common code, beside one copy of its device state.
static void refuse_common_code(const Target *member) {
  Strings own = device_inputs(member);
  EACH(other, member->group->members)
    EACH(input, own)
      if (other != member && contains(device_inputs(other), input))
        REFUSE(variable_of(member, "VISIBILITY"),
               "'%s' is hidden and has %s in common with another member; put that in one member and name it "
               "in the others' _USES",
               member->name, input);
}

// The hub's device link holds no module. It hands the group's flags to the link that stores the image.
static void print_group_rule(const Build *build, const Target *group) {
  EACH(member, group->members)
    if (member->traits & HIDDEN) refuse_common_code(member);
  DeviceStep step = device_link_of(build, group);
  step.shared = only(group->members.items[0]);
  print_device_step(build, group, step);
  print_host_step(
      build, group,
      LINE("--cudasep-role=joined", group_option(group), "--cudasep-store-image", incremental_option(build)),
      words_in(LINE(step.output, "-Wl,--push-state,--no-as-needed", join(files_of(group->members), " "),
                    "-Wl,--pop-state")));
}

void print_link_rules(const Build *build, const Target *target) {
  if (target->traits & STATIC)
    print_archive_rule(build, target);
  else if (target->traits & GROUPS)
    print_group_rule(build, target);
  else if (!(target->traits & IMAGES))
    print_linked_file_rule(build, target);
  else if (!same(setting_of(target, "FORMAT"), "ptx"))
    print_image_rule(build, target);
}
