#include "make/makefile.h"

#include "link/cmdline/settings.h"
#include "make/compile_rules.h"
#include "make/link_rules.h"

static void stop_make(const char *error) {
  print_line("");
  print_variable("cudasep.problem", error);
  print_line("$(error cudasep.mk: $(cudasep.problem))");
  exit(0);
}

static const char *toolchain_of(const Build *build) {
  Digest digest = digest_of_text(
      LINE(build->cuda.build, join(build->cuda.libraries, " "), project_value(build, "cudasep.environment")));
  return digest_name(digest);
}

static void print_toolkit(const Build *build) {
  const Cuda *cuda = &build->cuda;
  print_variable("CUDASEP_CUDA_VERSION", cuda->version);
  print_variable("CUDASEP_CUDA_CPPFLAGS", each_with("-isystem ", cuda->includes));
  // The stubs come last: they are there for -lcuda on a machine with no driver.
  print_variable("CUDASEP_CUDA_LDFLAGS",
                 LINE(each_with("-L", cuda->libraries), each_with("-L", cuda->stubs)));
  print_variable("cudasep.nvcc", cuda->nvcc);
  print_variable("cudasep.archs", join(cuda->archs, " "));
  print_variable("cudasep.system_includes", join(cuda->system_includes, " "));
  print_variable("cudasep.toolchain", build->toolchain);
}

// ld follows each member of a group to its hub when it links a program.
static void print_goal(const Target *target) {
  Targets loaded = merged_lists(only(target), target->libraries), hubs = {0};
  EACH(library, loaded)
    if (library->group) hubs = merged_lists(hubs, only(library->group));
  print_line(LINE(".PHONY:", target->name));
  print_line(format("%s: %s", target->name, join(files_of(merged_lists(loaded, hubs)), " ")));
  if (target->traits & PROGRAMS) print_line(format("%s: | %s", target->file, join(files_of(hubs), " ")));
}

// For `make check`.
static void print_process(Targets files) {
  if (!files.count) return;
  print_line(LINE("cudasep.processes +=", files.items[0]->name));
  print_variable(format("cudasep.process.%s", files.items[0]->name), join(files_of(files), " "));
}

// Installing. Outputs find each other by relative run paths, so nothing is relinked.

static void print_installed(const char *path, const char *source, const char *command) {
  print_line(LINE("cudasep-install:", source));
  print_line(LINE("cudasep.installed +=", path));
  print_variable(format("cudasep.installer.%s", path), LINE(command, source));
}

static const char *installed_library(const Target *library) {
  if (!(library->traits & ANY_KIND))
    return replace_all(absolute_path(value_of(library->variables, "CURDIR"), library->file), " ", "\\ ");
  return option("-l", either(option(":", setting_of(library, "FILENAME")), library->name));
}

// A shared library or a sealed archive has its archives inside.
static void print_package(const Build *build, const Target *target) {
  const char *folder = project_value(build, "CUDASEP_LIBDIR"),
             *path = format("%s/pkgconfig/%s.pc", folder, target->name);
  Targets inside = target->traits & OPEN
                       ? fallback_archives(target)
                       : having(target->libraries, target->traits & ARCHIVE ? OPEN : ARCHIVE);
  Strings libraries = library_words(target, merged_lists(only(target), without(target->libraries, inside)),
                                    installed_library);
  if (target->traits & ARCHIVE)
    ADD(&libraries, LINE(inherited(target, "LDLIBS"), each_with("-L", build->cuda.libraries),
                         when(target->traits & OPEN, "-lcudadevrt"), runtime_libraries(target), "-lstdc++"));
  Strings lines = {0};
  ADD(&lines, option("libdir=${prefix}/", folder), "includedir=${prefix}/include", "",
      LINE("Name:", target->name), LINE("Description: The", target->name, "library"),
      LINE("Version:", either(setting_of(target, "VERSION"), "0")),
      LINE("Cflags: -I${includedir}", each_with("-I", build->cuda.includes)),
      LINE("Libs: -L${libdir}", join(libraries, " ")));
  EACH(line, lines) *PLACE(line) = shell_quoted(line);
  print_variable(format("cudasep.package.%s", path), join(lines, " "));
  print_installed(path, "", "install -m 644 /dev/stdin");
}

// A header keeps the part of its path below the _INCLUDES folder that holds it.
static const char *installed_header(const Project *project, const Target *target, const char *header) {
  EACH(folder, paths_of(target, "INCLUDES")) {
    const char *below =
        path_below(absolute_path(project->folder, folder), absolute_path(project->folder, header));
    if (below) return below;
  }
  return base_name(header);
}

static void print_installation(const Build *build, const Target *target) {
  if (!is_switched_on(variable_of(target, "INSTALL"), either(setting_of(target, "INSTALL"), "1"))) return;
  const char *folder = target->traits & PROGRAMS ? "bin" : project_value(build, "CUDASEP_LIBDIR");
  const char *copy = target->traits & (STATIC | IMAGES) ? "install -m 644" : "install -m 755";
  Strings names = names_of_output(build, target), headers = paths_of(target, "HEADERS");
  EACH(name, names)
    print_installed(path_in(folder, base_name(name)), name,
                    PLACE(name) == names.items ? copy : "cp -P --remove-destination");
  EACH(header, headers)
    print_installed(path_in("include", installed_header(build->project, target, header)), header,
                    "install -m 644");
  if (target->traits & (SHARED | STATIC)) print_package(build, target);
}

void print_makefile(const char *variables) {
  on_failure = stop_make;
  Build build = {.project = read_project(variables)};
  build.cuda = ask_toolkit(build.project);
  build.toolchain = toolchain_of(&build);
  print_toolkit(&build);
  print_compile_rules(&build);
  EACH(target, build.project->targets) {
    print_link_rules(&build, target);
    print_goal(target);
    print_installation(&build, target);
    if (target->traits & PROGRAMS) print_process(merged_lists(only(target), having(target->first, PLUGINS)));
  }
  print_process(having(build.project->targets, SHARED | PLUGINS));
}
