#include "link/nvidia/toolkit.h"

#include "link/cmdline/words.h"
#include <unistd.h>

// The nvccs that enclosing runs have called. One that leads back here is a wrapper around cudasep-cc.
#define CALLERS "CUDASEP_CALLED_AS_NVCC"

bool leads_back_here(const char *candidate) {
  const char *real = real_path(candidate), *callers = environment(CALLERS);
  if (!real || is_same_file(real, own_path()) || IS_ONE_OF(base_name(real), "cudasep-cc", "cudasep-link"))
    return true;
  return callers && contains(split(callers, '\n'), real);
}

static Strings candidates_for_nvcc(const char *named) {
  Strings candidates = places_on_path(named ? named : "nvcc");
  if (named) return candidates;
  if (environment("CUDA_HOME")) PUSH(candidates, path_in(environment("CUDA_HOME"), "bin/nvcc"));
  PUSH(candidates, "/usr/local/cuda/bin/nvcc");
  return candidates;
}

static const char *find_nvcc(const char *named) {
  const char *wrapper = NULL, *cure = "name the toolkit's own with --cudasep-nvcc=PATH or CUDASEP_NVCC";
  EACH(candidate, candidates_for_nvcc(named)) {
    if (!is_file(candidate) || access(candidate, X_OK) != 0) continue;
    if (!leads_back_here(candidate)) return candidate;
    wrapper = candidate;
  }
  if (wrapper) fail("%s is cudasep-cc itself, or calls it, and no real nvcc was found; %s", wrapper, cure);
  if (named) fail("%s: no such nvcc, or it cannot be run; %s", named, cure);
  fail("no nvcc on PATH, under CUDA_HOME or in /usr/local/cuda; install the CUDA toolkit, or %s", cure);
}

bool has_nvcc(const Toolkit *toolkit) {
  Strings candidates = candidates_for_nvcc(toolkit->named);
  return ANY(candidate, candidates, is_file(candidate) && !leads_back_here(candidate)) || toolkit->nvcc;
}

const char *nvcc_of(Toolkit *toolkit) {
  if (!toolkit->nvcc) {
    toolkit->nvcc = find_nvcc(toolkit->named);
    setenv(CALLERS, format("%s\n%s", environment_or(CALLERS, ""), real_path(toolkit->nvcc)), 1);
  }
  return toolkit->nvcc;
}

Strings nvcc_compile_command(Toolkit *toolkit) {
  const char *launcher = environment("CUDASEP_LAUNCHER");
  Strings command = {0};
  if (launcher && is_file(launcher))
    PUSH(command, launcher);
  else if (launcher)
    command = split_words(launcher, WORDS_SHELL, "CUDASEP_LAUNCHER");
  PUSH(command, nvcc_of(toolkit));
  return command;
}

unsigned toolkit_release(Toolkit *toolkit) {
  if (!toolkit->version) toolkit->version = output_of(STRINGS(nvcc_of(toolkit), "--version"));
  const char *release = strstr(toolkit->version, "release ");
  char *dot = NULL;
  unsigned long major = release ? strtoul(release + strlen("release "), &dot, 10) : 0;
  return major && *dot == '.' ? (unsigned)(100 * major + strtoul(dot + 1, NULL, 10)) : 0;
}

// A line reads "--long-name <value>   (-short-name)".
const char *toolkit_option(Toolkit *toolkit, const char *short_name) {
  if (!toolkit->help) toolkit->help = output_of(STRINGS(nvcc_of(toolkit), "--help"));
  EACH(line, split(toolkit->help, '\n')) {
    const char *listed = starts_with(line, "--") ? strstr(line, format("(%s)", short_name)) : NULL,
               *value = strpbrk(line, "<{");
    if (listed) return value && value < listed ? value : "";
  }
  return NULL;
}

void ask_for_huge_pages(Command *command) {
  if (!environment("GLIBC_TUNABLES"))
    PUSH(command->environment, "GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=67108864:"
                               "glibc.malloc.mmap_threshold=33554432:glibc.malloc.trim_threshold=268435456");
}
