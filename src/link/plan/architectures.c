#include "link/plan/architectures.h"

#include "device/arch.h"
#include "device/names.h"

static const Module *first_without(Modules modules, Arch target) {
  return FIND(module, modules, !any_links_for(module->codes, target));
}

const char *missing_architecture(Modules modules, const char *target) {
  Arch arch;
  const Module *module = parse_arch(target, &arch) ? first_without(modules, arch) : NULL;
  if (!module) return NULL;
  return format(
      "%s: has no device code for %s (it has %s), so its kernels would be left out; compile it for %s too, "
      "link only for what it has, or add --cudasep-allow-missing-arch if it is never used on that GPU",
      module->object->name, target, describe_codes(module->codes), target);
}

bool needs_device_lto(Modules modules) {
  return ANY(module, modules, module->codes.count && ALL_REF(code, module->codes, code->kind == CODE_LTO));
}

bool has_lto_code(Modules modules) {
  return ANY(module, modules, has_form(module->codes, CODE_LTO) && !is_device_runtime(module->id));
}

static int compare_codes(const void *a, const void *b) {
  return compare_archs(((const Code *)a)->arch, ((const Code *)b)->arch);
}

// Each architecture once, oldest first.
static Codes distinct(Codes codes, bool ptx) {
  Codes found = {0};
  EACH_REF(code, codes)
    if ((code->kind == CODE_PTX) == ptx && is_known_form(code) &&
        !ANY_REF(other, found, same_arch(code->arch, other->arch)))
      PUSH(found, *code);
  SORT(found, compare_codes);
  return found;
}

static const char *target_name(const Code *code) {
  return code_name(code->kind == CODE_PTX ? CODE_PTX : CODE_CUBIN, code->arch);
}

static bool any_suits(Modules modules, Codes candidates) {
  return ANY_REF(code, candidates, !first_without(modules, code->arch));
}

static Strings flags_for(Codes codes, bool debug) {
  Strings flags =
      MAP_REF(Strings, code, codes,
              format("-gencode=arch=%s,code=%s", code_name(CODE_PTX, code->arch), target_name(code)));
  explain("no architecture is named, so the inputs' own are used: %s", join(flags, " "));
  if (debug) PUSH(flags, "-G");
  return flags;
}

static Codes those_that_suit(Modules modules, Codes candidates, bool allows_missing) {
  Codes suiting = {0};
  EACH_REF(code, candidates) {
    const Module *lacking = allows_missing ? NULL : first_without(modules, code->arch);
    if (lacking)
      warn("%s is left out of the device link: %s has only %s", target_name(code), lacking->object->name,
           describe_codes(lacking->codes));
    else
      PUSH(suiting, *code);
  }
  return suiting;
}

// A vendor's archive has code for every GPU; the user's own objects say which are wanted.
static Codes codes_of_own_modules(Modules modules) {
  Codes loose = {0}, all = {0};
  EACH(module, modules)
    EACH_REF(code, module->codes) {
      if (is_device_runtime(module->id)) continue;
      PUSH(all, *code);
      if (!ends_with(module->object->name, ")")) PUSH(loose, *code);
    }
  return loose.count ? loose : all;
}

Strings infer_architectures(Modules modules, Codes earlier, bool allows_missing, const char **problem) {
  Codes own = codes_of_own_modules(modules), all = {0};
  EACH(module, modules) PUSH_ALL(all, module->codes);
  bool debug = ANY_REF(code, own, code->debug);
  if (any_suits(modules, distinct(earlier, false))) return flags_for(distinct(earlier, false), debug);
  const Codes choices[] = {distinct(own, false), distinct(own, true), distinct(all, false),
                           distinct(all, true)};
  for (size_t i = 0; i < LENGTH(choices); i++)
    if (any_suits(modules, choices[i]))
      return flags_for(those_that_suit(modules, choices[i], allows_missing), debug);
  if (!distinct(all, false).count && !distinct(all, true).count) return (Strings){0};
  const Module *first = modules.items[0],
               *other = first->codes.count ? first_without(modules, first->codes.items[0].arch) : NULL;
  *problem = format(
      "the objects have no architecture in common: %s has %s%s; compile them with the same -arch or -gencode",
      first->object->name, describe_codes(first->codes),
      other ? format(", and %s has %s", other->object->name, describe_codes(other->codes)) : "");
  return (Strings){0};
}
