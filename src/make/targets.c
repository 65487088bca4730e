// Reads a project's targets from its variables, stops at any mistake in them, and follows _USES.
#include "make/project.h"

#include "link/cmdline/settings.h"

#define ROLES "private joined deferred"

static const char *const kind_lists[] = {"CUDASEP_SHARED",   "CUDASEP_STATIC", "CUDASEP_PLUGINS",
                                         "CUDASEP_PROGRAMS", "CUDASEP_IMAGES", "CUDASEP_GROUPS"};

static const struct {
  const char *suffix;
  const char *choices; // NULL for any value
  unsigned kinds;      // for which it has a meaning
  bool names_files;
} target_variables[] = {
    {"SOURCES", NULL, ~GROUPS &ANY_KIND, true},
    {"USES", NULL, ~GROUPS &ANY_KIND, true},
    {"WHOLE", NULL, ~GROUPS &ANY_KIND, true},
    {"INCLUDES", NULL, ~GROUPS &ANY_KIND, true},
    {"DEPENDS", NULL, ANY_KIND, true},
    {"HEADERS", NULL, ANY_KIND, true},
    {"FILENAME", NULL, STATIC | PLUGINS | PROGRAMS | IMAGES, true},
    {"RUNTIME", "shared static", ANY_KIND, false},
    {"ROLE", ROLES, ~IMAGES &ANY_KIND, false},
    {"VISIBILITY", "default hidden", ANY_KIND, false},
    {"FORMAT", "fatbin cubin ptx", IMAGES, false},
    {"LANGUAGE", "cuda host", ANY_KIND, false},
    {"MEMBERS", NULL, GROUPS, false},
    {"SEALED", NULL, STATIC, false},
    {"LINKABLE", NULL, SHARED | PLUGINS, false},
    {"EXPORTS", NULL, ~IMAGES &ANY_KIND, false},
};

static bool is_library_file(const char *path) {
  return MATCHES_ONE_OF(base_name(path), "*.a", "*.so", "*.so.*");
}

static void check_name(const Project *project, const char *list, const char *name) {
  const Target *namesake = table_get(&project->by_name, name);
  if (namesake)
    REFUSE(list,
           "'%s' is also in %s; give each target its own name; an archive's _FILENAME can still be lib%s.a",
           name, namesake->list, name);
  if (strpbrk(name, SPECIAL_CHARACTERS "/!@~^") || strchr("-.", *name))
    REFUSE(list, "'%s' is not a name; use letters and digits with _ - . +", name);
  if (IS_ONE_OF(name, "all", "check", "clean", "help", "install", "uninstall", "compile_commands.json") ||
      is_library_file(name))
    REFUSE(list, "'%s' is the name of a goal or of a file; a target's name has no prefix or suffix", name);
}

static void check_against_table(const Target *target) {
  for (size_t i = 0; i < LENGTH(target_variables); i++) {
    const char *suffix = target_variables[i].suffix, *variable = variable_of(target, suffix);
    if (!*setting_of(target, suffix)) continue;
    if (target_variables[i].names_files) require_plain_names(variable, paths_of(target, suffix));
    if (target_variables[i].choices)
      one_of(variable, setting_of(target, suffix), target_variables[i].choices);
    Strings lists = {0};
    for (size_t kind = 0; kind < LENGTH(kind_lists); kind++)
      if (target_variables[i].kinds >> kind & 1) PUSH(lists, kind_lists[kind]);
    if (!contains(lists, target->list))
      REFUSE(variable, "has no meaning for a target of %s; it is for %s", target->list, join(lists, " "));
  }
}

static void check_sources(const Target *target) {
  Strings sources = paths_of(target, "SOURCES"), known = words_in(SOURCE_PATTERNS " " HEADER_PATTERNS " *.o");
  EACH(source, sources)
    if (!matches_listed(source, known.items) && !is_library_file(source))
      REFUSE(variable_of(target, "SOURCES"),
             "'%s' has none of the suffixes %s .o .a .so; if it is part of a name with a space then rename "
             "that file",
             source, replace_all(SOURCE_PATTERNS, "*", ""));
  if (!words_matching(sources, SOURCE_PATTERNS " *.o *.a").count && !*setting_of(target, "WHOLE") &&
      !(target->traits & GROUPS))
    REFUSE(variable_of(target, "SOURCES"),
           "the target '%s' has no sources; set this variable before the include", target->name);
}

static void check_names_in_output(const Target *target) {
  const char *file = setting_of(target, "FILENAME"), *prefix = setting_of(target, "SYMBOL_PREFIX");
  if (strpbrk(file, "/ "))
    REFUSE(variable_of(target, "FILENAME"), "'%s' must be a file's name with no folder or space", file);
  if (*file && target->traits & STATIC && !ends_with(file, ".a"))
    REFUSE(variable_of(target, "FILENAME"), "an archive's name must end in .a");
  EACH(suffix, words_in("VERSION SOVERSION"))
    if (strpbrk(setting_of(target, suffix), SPECIAL_CHARACTERS "/ "))
      REFUSE(variable_of(target, suffix), "'%s' is not a version such as 1.2.3", setting_of(target, suffix));
  if (*prefix && !is_identifier(prefix))
    REFUSE(variable_of(target, "SYMBOL_PREFIX"), "'%s' is not a C identifier", prefix);
  if (*prefix && target->traits & (OPEN | IMAGES))
    REFUSE(variable_of(target, "SYMBOL_PREFIX"),
           "'%s' registers no device link of its own; an archive does with %s_SEALED := 1", target->name,
           target->name);
}

static void add_target(Project *project, size_t kind, const char *name) {
  check_name(project, kind_lists[kind], name);
  Target *target = NEW(Target);
  *target = (Target){
      .variables = &project->variables, .name = name, .list = kind_lists[kind], .traits = 1U << kind};
  target->file = setting_of(target, "OUTPUT");
  target->role = either(setting_of(target, "ROLE"), value_of(&project->variables, "CUDASEP_ROLE"));
  target->runtime = either(setting_of(target, "RUNTIME"), value_of(&project->variables, "CUDASEP_RUNTIME"));
  bool is_sealed = is_switched_on(variable_of(target, "SEALED"), setting_of(target, "SEALED"));
  if (target->traits & (SHARED | STATIC | GROUPS)) target->traits |= LIBRARY;
  if (target->traits & STATIC) target->traits |= ARCHIVE | (is_sealed ? SEALED : OPEN);
  if (same(target->role, "joined")) target->traits |= JOINED;
  if (is_switched_on(variable_of(target, "LINKABLE"), setting_of(target, "LINKABLE")))
    target->traits |= LINKABLE;
  if (same(setting_of(target, "VISIBILITY"), "hidden")) target->traits |= HIDDEN;
  table_add(&project->by_name, name, target);
  PUSH(project->targets, target);
}

static void check_target(Project *project, Target *target) {
  check_against_table(target);
  is_switched_on(variable_of(target, "RDC"), setting_of(target, "RDC"));
  check_sources(target);
  check_names_in_output(target);
  const Target *rival = table_get(&project->by_name, target->file);
  if (rival)
    REFUSE(variable_of(target, "FILENAME"), "'%s' and '%s' would both write %s", target->name, rival->name,
           target->file);
  table_add(&project->by_name, target->file, target);
}

static void add_members(Project *project, Target *group) {
  const char *variable = variable_of(group, "MEMBERS");
  Strings names = unique(paths_of(group, "MEMBERS")), inherited = words_in("SYMBOL_PREFIX ARCHS ROLE");
  if (!names.count) REFUSE(variable, "the group '%s' has no members", group->name);
  EACH(name, names) {
    Target *member = table_get(&project->by_name, name);
    if (!member || !(member->traits & SHARED))
      REFUSE(variable, "'%s' is not in CUDASEP_SHARED; only shared libraries can be members", name);
    if (member->group)
      REFUSE(variable, "'%s' is also in %s_MEMBERS; a library has one device link", name,
             member->group->name);
    EACH(suffix, inherited)
      if (*setting_of(member, suffix))
        REFUSE(variable_of(member, suffix), "a member takes this from its group; set %s",
               variable_of(group, suffix));
    member->group = group;
    member->role = "joined";
    member->traits |= JOINED;
    PUSH(group->members, member);
  }
  group->traits |= JOINED;
}

static void check_runtime(const Target *target) {
  if (!(target->traits & JOINED) || target->traits & (STATIC | IMAGES) || !same(target->runtime, "static"))
    return;
  REFUSE(*setting_of(target, "RUNTIME") ? variable_of(target, "RUNTIME") : "CUDASEP_RUNTIME",
         "%s needs the shared CUDA runtime: its libraries launch kernels of one image, and a static runtime "
         "in each would know only its own; set %s_RUNTIME := shared",
         target->group || target->members.count ? "a group" : format("'%s' is joined and", target->name),
         target->name);
}

// A group stands for its members, and the path of a target's output for the target.
static Targets targets_named(Project *project, const Target *user, Strings names) {
  Targets named = {0};
  EACH(name, names) {
    Target **target = (Target **)table_place(&project->by_name, name);
    if (!*target && !is_library_file(name))
      REFUSE(
          variable_of(user, "USES"),
          "'%s' is neither a target nor the path of a .a or .so file; a system library belongs in %s_LDLIBS",
          name, user->name);
    if (!*target) {
      *target = NEW(Target);
      **target = (Target){.variables = &project->variables,
                          .name = name,
                          .file = name,
                          .traits = LIBRARY | (ends_with(name, ".a") ? ARCHIVE | OPEN : 0),
                          .is_followed = true};
    }
    named = merged_lists(named, (*target)->members.count ? (*target)->members : only(*target));
  }
  return named;
}

static Targets used_by(Project *project, Target *target) {
  Strings names = paths_of(target, "WHOLE"), sources = paths_of(target, "SOURCES");
  EACH(name, names) {
    const Target *archive = table_get(&project->by_name, name);
    if (!ends_with(name, ".a") && !(archive && archive->traits & STATIC))
      REFUSE(variable_of(target, "WHOLE"), "'%s' is neither in CUDASEP_STATIC nor a .a file", name);
  }
  target->whole = targets_named(project, target, names);
  add_all(&names, paths_of(target, "USES"));
  EACH(source, sources)
    if (is_library_file(source)) PUSH(names, source);
  return targets_named(project, target, names);
}

// `path` names the targets that led here.
// A cycle is refused.
static void follow_uses(Project *project, Target *target, Strings *path) {
  if (target->is_followed) return;
  if (contains(*path, target->name))
    REFUSE(format("%s_USES", LAST(*path)), "the targets form a cycle: %s -> %s", join(*path, " -> "),
           target->name);
  PUSH(*path, target->name);
  EACH(used, used_by(project, target)) {
    follow_uses(project, used, path);
    if (!(used->traits & LIBRARY)) {
      PUSH(target->first, used);
      continue;
    }
    target->libraries = merged_lists(target->libraries, merged_lists(only(used), used->libraries));
    target->held = merged_lists(target->held, having(only(used), ARCHIVE));
    if (!(used->traits & OPEN)) continue;
    target->held = merged_lists(target->held, used->held);
    target->whole = merged_lists(target->whole, used->whole);
  }
  path->items[--path->count] = NULL;
  target->is_followed = true;
}

// Their prefixed symbols are visible outside, so two owners of one prefix would take each other's.
static void check_prefixes(const Project *project) {
  Targets owners = merged_lists(having(project->targets, GROUPS), having(project->targets, SEALED));
  Table taken = {0};
  EACH(owner, owners)
    if (!table_add(&taken, prefix_of(owner), owner->name))
      REFUSE(variable_of(owner, "SYMBOL_PREFIX"), "'%s' is also the prefix of '%s'; give each its own",
             prefix_of(owner), (const char *)table_get(&taken, prefix_of(owner)));
}

static void check_project_variables(const Project *project) {
  const Variables *variables = &project->variables;
  if (!project->targets.count)
    REFUSE(kind_lists[0],
           "no target is listed here or in a list of another kind; set them before the include");
  require_plain_names("CUDASEP_LIBDIR", words_in(value_of(variables, "CUDASEP_LIBDIR")));
  if (*value_of(variables, "CUDASEP_LIBDIR") == '/')
    REFUSE("CUDASEP_LIBDIR", "give the folder relative to PREFIX: lib64 for example");
  one_of("CUDASEP_RUNTIME", either(value_of(variables, "CUDASEP_RUNTIME"), "(empty)"), "shared static");
  one_of("CUDASEP_ROLE", value_of(variables, "CUDASEP_ROLE"), ROLES);
}

// The target's own choice, else its group's, else the project's.
static bool asks_for_lto(const Project *project, const Target *target) {
  const char *variable = "CUDASEP_LTO";
  if (target->group && *setting_of(target->group, "LTO")) variable = variable_of(target->group, "LTO");
  if (*setting_of(target, "LTO")) variable = variable_of(target, "LTO");
  bool is_on = has_switch(project, variable);
  if (is_on && has_switch(project, "CUDASEP_DEBUG"))
    REFUSE(variable, "nvcc cannot combine device LTO with CUDASEP_DEBUG");
  return is_on;
}

// What a target asks of its sources goes for the archives whose device code it holds, too.
static void mark_parts(const Project *project, Target *target) {
  bool wants_lto = asks_for_lto(project, target);
  EACH(part, merged_lists(only(target), device_archives(target))) {
    if (target->traits & JOINED) part->traits |= COMPILED_TO_JOIN;
    if (target->traits & (JOINED | LINKABLE)) part->traits |= NEEDS_PTX;
    bool follows_target = part == target || (part->traits & STATIC && !*setting_of(part, "LTO"));
    if (wants_lto && follows_target) part->traits |= COMPILED_FOR_LTO;
  }
}

const Project *read_project(const char *variables) {
  Project *project = NEW(Project);
  project->variables = read_variables(variables);
  project->folder = value_of(&project->variables, "CURDIR");
  project->out = value_of(&project->variables, "cudasep.out");
  for (size_t kind = 0; kind < LENGTH(kind_lists); kind++)
    EACH(name, sorted(words_in(value_of(&project->variables, kind_lists[kind]))))
      add_target(project, kind, name);
  check_project_variables(project);
  EACH(target, project->targets) check_target(project, target);
  EACH(target, project->targets)
    if (target->traits & GROUPS) add_members(project, target);
  EACH(target, project->targets) {
    check_runtime(target);
    follow_uses(project, target, &(Strings){0});
    mark_parts(project, target);
  }
  check_prefixes(project);
  return project;
}
