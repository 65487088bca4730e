#include "link/settings.h"

#include "base/text.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Settings settings = {.prefix = ""};

static const char options_help[] =
    "\nOptions (and their environment variables):\n"
    "  --cudasep-nvcc=PATH           the real nvcc (CUDASEP_NVCC)\n"
    "  --cudasep-bind=MODE           what is made private: auto, registration or none (CUDASEP_BIND)\n"
    "  --cudasep-explain             say what was changed, and why (CUDASEP_EXPLAIN=1)\n"
    "  --cudasep-symbol-prefix=NAME  put NAME before this link's registration symbols\n"
    "  --cudasep-role=ROLE           private, deferred, member or hub (CUDASEP_ROLE)\n"
    "  --cudasep-private=FILE        make the host data of this object or archive private\n"
    "  --cudasep-export=PATTERN      export these symbols, although they were compiled hidden\n"
    "  --cudasep-allow-missing-arch  let an object lack one of the link's architectures "
    "(CUDASEP_ALLOW_MISSING_ARCH=1)\n"
    "  --cudasep-help, --cudasep-version\n";

void print_settings_help(const char *usage) {
  printf("%s%s", usage, options_help);
  exit(0);
}

void print_version(void) {
  printf("%s %s\n", program_name, CUDASEP_VERSION);
  exit(0);
}

static unsigned choose(const char *origin, const char *value, const char *choices) {
  Strings names = split(choices, '|');
  EACH(name, names)
    if (same(*name, value)) return (unsigned)(name - names.items);
  fail("%s: '%s' is not known; use one of %s", origin, value, choices);
}

static void set_bind(const char *origin, const char *value) {
  settings.bind = (BindMode)choose(origin, value, "auto|registration|none");
}

static void set_role(const char *origin, const char *value) {
  settings.role = (Role)choose(origin, value, "private|deferred|member|hub");
}

static const char *identifier(const char *text) {
  if (!is_identifier(text) || starts_with(text, "_Z"))
    fail("--cudasep-symbol-prefix: '%s' is no C identifier; use letters, digits and _", text);
  return text;
}

static void apply(const char *option, const char *value) {
  if (same(option, "--cudasep-nvcc"))
    settings.nvcc = value;
  else if (same(option, "--cudasep-bind"))
    set_bind(option, value);
  else if (same(option, "--cudasep-role"))
    set_role(option, value);
  else if (same(option, "--cudasep-symbol-prefix"))
    settings.prefix = identifier(value);
  else if (same(option, "--cudasep-private"))
    PUSH(settings.private_files, value);
  else if (same(option, "--cudasep-export"))
    PUSH(settings.exports, value);
  else
    fail("%s is not known, or takes no value; --cudasep-help lists the options", option);
}

static bool is_switched_on(const char *variable) {
  return environment(variable) && !IS_ONE_OF(environment(variable), "0", "no", "false", "off");
}

static void read_environment(void) {
  const char *value;
  settings.nvcc = environment("CUDASEP_NVCC");
  if ((value = environment("CUDASEP_BIND"))) set_bind("CUDASEP_BIND", value);
  if ((value = environment("CUDASEP_ROLE"))) set_role("CUDASEP_ROLE", value);
  explaining = is_switched_on("CUDASEP_EXPLAIN");
  settings.allows_missing_arch = is_switched_on("CUDASEP_ALLOW_MISSING_ARCH");
}

Strings take_settings(Strings words, const char *usage) {
  read_environment();
  Strings rest = {0};
  EACH(word, words) {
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
    } else if (same(*word, "--cudasep-seal")) {
      settings.seal = true;
    } else if (equals && equals[1]) {
      apply(copy_text(*word, (size_t)(equals - *word)), equals + 1);
    } else {
      fail("%s is not known, or lacks its =VALUE; --cudasep-help lists the options", *word);
    }
  }
  if ((settings.seal || settings.role == ROLE_MEMBER || settings.role == ROLE_HUB) && !*settings.prefix)
    fail("a group or a sealed archive needs names of its own; add --cudasep-symbol-prefix=NAME");
  return rest;
}
