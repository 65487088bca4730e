#include "link/cmdline/settings.h"

#include "base/text.h"
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const Role roles[] = {
    {.name = "private", .image = IMAGE_HERE},
    {.name = "joined", .image = IMAGE_AT_LOAD},
    {.name = "deferred", .image = IMAGE_LATER},
    {.name = "member", .image = IMAGE_IN_HUB, .in_group = true},
    {.name = "hub", .image = IMAGE_OF_GROUP, .in_group = true},
};

static const char options_help[] =
    "\nOptions (and their environment variables):\n"
    "  --cudasep-nvcc=PATH           the real nvcc (CUDASEP_NVCC)\n"
    "  --cudasep-bind=MODE           what is made private: auto, registration or none (CUDASEP_BIND)\n"
    "  --cudasep-explain             say what was changed, and why (CUDASEP_EXPLAIN=1)\n"
    "  --cudasep-symbol-prefix=NAME  put NAME before this link's registration symbols\n"
    "  --cudasep-role=ROLE           private, joined, deferred, member or hub (CUDASEP_ROLE)\n"
    "  --cudasep-group=NAME          a joined library joins only those with this name\n"
    "  --cudasep-store-image         a joined library stores the image of all that it needs, as a program "
    "does\n"
    "  --cudasep-incremental         link the device code in parts, through a cache (CUDASEP_INCREMENTAL=1)\n"
    "  --cudasep-share=PATTERN       these host symbols keep their ELF meaning: one for the process\n"
    "  --cudasep-own=PATTERN         these host symbols are this library's own\n"
    "  --cudasep-share-file=FILE     the host data of this object or archive keeps its ELF meaning\n"
    "  --cudasep-private=FILE        make the host data of this object or archive private\n"
    "  --cudasep-export=PATTERN      export these symbols, although they were compiled hidden\n"
    "  --cudasep-allow-missing-arch  let an object lack one of the link's architectures "
    "(CUDASEP_ALLOW_MISSING_ARCH=1)\n"
    "  --cudasep-fallback=FILE       an archive to take device code from only if the link lacks it\n"
    "  --cudasep-member=SONAME       for a hub: a library of its group\n"
    "  --cudasep-member-input=FILE   for a hub: an object or archive of the member last named\n"
    "  --cudasep-help, --cudasep-version\n";

void print_settings_help(const char *usage) {
  printf("%s%s", usage, options_help);
  exit(0);
}

void print_version(void) {
  printf("%s %s\n", program_name, CUDASEP_VERSION);
  exit(0);
}

// A value from a file of settings may come with capitals, blanks, quotes or a carriage return.
static const char *plain_spelling(const char *value) {
  const char *padding = " \t\r\n\"'";
  char *text = format("%s", value + strspn(value, padding));
  for (size_t end = strlen(text); end && strchr(padding, text[end - 1]);) text[--end] = 0;
  for (char *at = text; *at; at++) *at = (char)tolower((unsigned char)*at);
  return text;
}

static size_t choose(const char *origin, const char *value, Strings choices) {
  EACH(choice, choices)
    if (same(*choice, plain_spelling(value))) return (size_t)(choice - choices.items);
  fail("%s: '%s' is not known; use one of %s", origin, value, join(choices, "|"));
}

static BindMode bind_mode_named(const char *origin, const char *value) {
  return (BindMode)choose(origin, value, split("auto registration none", ' '));
}

const Role *role_named(const char *origin, const char *value) {
  Strings names = {0};
  for (size_t i = 0; i < LENGTH(roles); i++) PUSH(names, roles[i].name);
  return &roles[choose(origin, value, names)];
}

static void choose_role(Settings *settings, const char *origin, const char *value) {
  settings->role = role_named(origin, value);
  settings->role_was_chosen = true;
}

static const char *identifier(const char *text) {
  if (!is_identifier(text) || starts_with(text, "_Z"))
    fail("--cudasep-symbol-prefix: '%s' is no C identifier; use letters, digits and _", text);
  return text;
}

static void add_member_input(Settings *settings, const char *path) {
  if (!settings->members.count) fail("--cudasep-member-input=%s must follow a --cudasep-member", path);
  PUSH(LAST(settings->members).files, path);
}

static void apply(Settings *settings, const char *option, const char *value) {
  if (same(option, "--cudasep-nvcc"))
    settings->nvcc = value;
  else if (same(option, "--cudasep-bind"))
    settings->bind = bind_mode_named(option, value);
  else if (same(option, "--cudasep-role"))
    choose_role(settings, option, value);
  else if (same(option, "--cudasep-group"))
    settings->group = value;
  else if (same(option, "--cudasep-symbol-prefix"))
    settings->prefix = identifier(value);
  else if (same(option, "--cudasep-private"))
    PUSH(settings->private_files, value);
  else if (same(option, "--cudasep-share-file"))
    PUSH(settings->shared_files, value);
  else if (same(option, "--cudasep-share"))
    PUSH(settings->share, value);
  else if (same(option, "--cudasep-own"))
    PUSH(settings->own, value);
  else if (same(option, "--cudasep-export"))
    PUSH(settings->exports, value);
  else if (same(option, "--cudasep-fallback"))
    PUSH(settings->fallback_files, value);
  else if (same(option, "--cudasep-member"))
    PUSH(settings->members, (GroupMember){.soname = value});
  else if (same(option, "--cudasep-member-input"))
    add_member_input(settings, value);
  else
    fail("%s is not known, or takes no value; --cudasep-help lists the options", option);
}

static bool is_switched_on(const char *variable) {
  const char *value = environment(variable) ? plain_spelling(environment(variable)) : "";
  if (IS_ONE_OF(value, "1", "yes", "on", "true", "y")) return true;
  if (IS_ONE_OF(value, "", "0", "no", "off", "false", "n")) return false;
  fail("%s: '%s' means neither on nor off; write 1 or 0", variable, environment(variable));
}

static Settings settings_from_environment(void) {
  Settings settings = {.nvcc = environment("CUDASEP_NVCC"),
                       .prefix = "",
                       .group = "",
                       .role = roles,
                       .incremental = is_switched_on("CUDASEP_INCREMENTAL"),
                       .allows_missing_arch = is_switched_on("CUDASEP_ALLOW_MISSING_ARCH")};
  const char *value;
  if ((value = environment("CUDASEP_BIND"))) settings.bind = bind_mode_named("CUDASEP_BIND", value);
  if ((value = environment("CUDASEP_ROLE"))) choose_role(&settings, "CUDASEP_ROLE", value);
  explaining = is_switched_on("CUDASEP_EXPLAIN");
  return settings;
}

Settings take_settings(Strings *words, const char *usage) {
  Settings settings = settings_from_environment();
  Strings rest = {0};
  EACH(word, *words) {
    const char *equals = strchr(*word, '=');
    if (!starts_with(*word, "--cudasep-")) {
      PUSH(rest, *word);
    } else if (same(*word, "--cudasep-help")) {
      print_settings_help(usage);
    } else if (same(*word, "--cudasep-version")) {
      print_version();
    } else if (same(*word, "--cudasep-explain")) {
      explaining = true;
    } else if (same(*word, "--cudasep-allow-missing-arch")) {
      settings.allows_missing_arch = true;
    } else if (same(*word, "--cudasep-store-image")) {
      settings.stores_image = true;
    } else if (same(*word, "--cudasep-incremental")) {
      settings.incremental = true;
    } else if (same(*word, "--cudasep-seal")) {
      settings.seal = true;
    } else if (equals && equals[1]) {
      apply(&settings, copy_text(*word, (size_t)(equals - *word)), equals + 1);
    } else {
      fail("%s is not known, or lacks its =VALUE; --cudasep-help lists the options", *word);
    }
  }
  if ((settings.seal || settings.role->in_group) && !*settings.prefix)
    fail("a group or a sealed archive needs names of its own; add --cudasep-symbol-prefix=NAME");
  if ((*settings.group || settings.stores_image) && !joins(&settings))
    fail("--cudasep-group and --cudasep-store-image are for joined libraries; add --cudasep-role=joined");
  *words = rest;
  return settings;
}

Settings settings_for_device_link(Settings settings) {
  settings.prefix = "";
  settings.host_link_follows = true;
  if (settings.role->in_group || settings.role->image == IMAGE_LATER) settings.role = roles;
  settings.private_files = settings.shared_files = settings.exports = (Strings){0};
  settings.members = (GroupMembers){0};
  return settings;
}

bool asks_for_binding(const Settings *settings) {
  return settings->exports.count || settings->private_files.count || settings->own.count ||
         settings->role->in_group || settings->members.count;
}
