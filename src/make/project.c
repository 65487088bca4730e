#include "make/project.h"

#include "link/cmdline/settings.h"

const char *variable_of(const Target *target, const char *suffix) {
  return format("%s_%s", target->name, suffix);
}

const char *setting_of(const Target *target, const char *suffix) {
  return value_of(target->variables, variable_of(target, suffix));
}

Strings paths_of(const Target *target, const char *suffix) {
  const char *folder = value_of(target->variables, "CURDIR"),
             *text = format(" %s ", setting_of(target, suffix));
  text = replace_all(text, format(" %s ", folder), " . ");
  return words_in(replace_all(text, format(" %s/", folder), " "));
}

const char *settings_of(Targets targets, const char *suffix) {
  Strings values = MAP(Strings, target, targets, setting_of(target, suffix));
  return values.count ? line_of(values.items) : "";
}

bool has_switch(const Project *project, const char *variable) {
  return is_switched_on(variable, value_of(&project->variables, variable));
}

const char *prefix_of(const Target *target) {
  const char *name = replace_all(replace_all(replace_all(target->name, "-", "_"), ".", "_"), "+", "x");
  return either(setting_of(target, "SYMBOL_PREFIX"),
                isdigit((unsigned char)*name) ? format("_%s", name) : name);
}

const char *normal_path(const Project *project, const char *path) {
  const char *inside = path_below(project->folder, absolute_path(project->folder, path));
  return inside ? inside : path;
}

Targets only(const Target *target) {
  Targets one = {0};
  PUSH(one, (Target *)target);
  return one;
}

Targets having(Targets targets, unsigned traits) {
  return FILTER(Targets, target, targets, target->traits & traits);
}

bool is_among(Targets targets, const Target *target) { return ANY(each, targets, each == target); }

Targets without(Targets targets, Targets unwanted) {
  return FILTER(Targets, target, targets, !is_among(unwanted, target));
}

Targets merged_lists(Targets early, Targets late) {
  Targets all = without(early, late);
  PUSH_ALL(all, late);
  return all;
}

Strings files_of(Targets targets) { return MAP(Strings, target, targets, target->file); }

Targets device_archives(const Target *target) { return having(target->held, OPEN); }

bool links_with_lto(const Target *target) {
  return target->traits & COMPILED_FOR_LTO || having(device_archives(target), COMPILED_FOR_LTO).count ||
         ANY(member, target->members, member->traits & COMPILED_FOR_LTO);
}

Targets fallback_archives(const Target *target) {
  return without(having(target->libraries, OPEN), target->held);
}

Targets shared_libraries(const Target *target) {
  return without(target->libraries, having(target->libraries, ARCHIVE));
}
