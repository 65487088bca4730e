#include "device/arch.h"

#include "base/spawn.h"

bool parse_arch(const char *text, Arch *arch) {
  const char *digits = without_prefix(text, starts_with(text, "sm_") ? "sm_" : "compute_");
  char *suffix;
  unsigned long number = strtoul(digits, &suffix, 10);
  *arch = (Arch){(unsigned)number, *suffix};
  return isdigit((unsigned char)*digits) && number >= 10 && number < 1000 && IS_ONE_OF(suffix, "", "a", "f");
}

// Machine code does not carry over between these and the desktop GPUs of the same major version.
static bool is_tegra(unsigned number) {
  return number == 53 || number == 62 || number == 72 || number == 87 || number == 88 || number == 101 ||
         number == 110;
}

Strings local_gpus(void) {
  static Strings gpus;
  if (gpus.count) return gpus;
  const char *answer = output_of(STRINGS("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"));
  EACH(line, split(replace_all(answer, ".", ""), '\n'))
    if (isdigit((unsigned char)*line)) PUSH(gpus, line);
  return gpus;
}

bool is_known_form(const Code *code) {
  return code->kind == CODE_CUBIN || code->kind == CODE_PTX || code->kind == CODE_LTO;
}

bool code_runs_on(const Code *code, unsigned gpu) {
  Arch built = code->arch;
  if (!is_known_form(code) && code->kind != CODE_TILE) return true;
  if (built.suffix == 'a' || (code->kind == CODE_CUBIN && (is_tegra(gpu) || is_tegra(built.number))))
    return gpu == built.number;
  bool same_family = gpu / 10 == built.number / 10;
  return gpu >= built.number && (same_family || (code->kind != CODE_CUBIN && !built.suffix));
}

// PTX with a suffix may use instructions that a plain target lacks.
bool code_links_for(const Code *code, Arch target) {
  int suffix = code->kind == CODE_CUBIN ? 0 : code->arch.suffix;
  return code_runs_on(code, target.number) && (!suffix || suffix == target.suffix || target.suffix == 'a');
}

bool any_links_for(Codes codes, Arch target) { return ANY_REF(code, codes, code_links_for(code, target)); }

const char *describe_codes(Codes codes) {
  Strings names = unique(MAP_REF(Strings, code, codes, code_name(code->kind, code->arch)));
  return names.count ? join(names, ", ") : "no device code";
}
