#include "device/arch.h"

#include "base/text.h"
#include <ctype.h>
#include <stdlib.h>

bool parse_arch(const char *text, Arch *arch) {
  const char *digits = after(text, "sm_")        ? after(text, "sm_")
                       : after(text, "compute_") ? after(text, "compute_")
                                                 : text;
  char *suffix;
  unsigned long number = strtoul(digits, &suffix, 10);
  *arch = (Arch){(unsigned)number, *suffix};
  return isdigit((unsigned char)*digits) && number >= 10 && number < 1000 && IS_ONE_OF(suffix, "", "a", "f");
}

bool code_runs_on(const Code *code, unsigned gpu) {
  Arch built = code->arch;
  if (built.suffix == 'a') return gpu == built.number;
  bool same_family = gpu / 10 == built.number / 10;
  return gpu >= built.number && (same_family || (code->kind != CODE_CUBIN && !built.suffix));
}

bool code_links_for(const Code *code, Arch target) {
  bool linkable = code->kind == CODE_CUBIN || code->kind == CODE_PTX || code->kind == CODE_LTO;
  return linkable && code_runs_on(code, target.number);
}

const char *describe_codes(Codes codes) {
  Strings names = {0};
  EACH(code, codes) {
    const char *name = code_name(code->kind, code->arch);
    if (!contains(names, name)) PUSH(names, name);
  }
  return names.count ? join(names, ", ") : "no device code";
}
