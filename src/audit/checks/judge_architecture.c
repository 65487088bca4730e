// Whether a file's device code runs on a given GPU.
#include "audit/checks/judge.h"

#include "device/arch.h"

typedef struct {
  unsigned gpu;
  bool some_runs;
  Codes lacking;    // the forms that the units which cannot run have instead
  Strings modules;  // the registrars of the modules among those units
  bool specialized; // all of those forms have a suffix, as sm_90a has, and so are meant for one GPU
} Tally;

static bool has_code(const Unit *unit, unsigned gpu, CodeKind kind) {
  return ANY_REF(code, unit->codes, code->kind == kind && code_runs_on(code, gpu));
}

static bool runs(const Unit *unit, unsigned gpu) {
  return ANY_REF(code, unit->codes, code->kind != CODE_LTO && code_runs_on(code, gpu));
}

// A unit with no kernel and no variable is never loaded, so it needs no code for the GPU. Finding that out
// takes unpacking it, which is skipped once the verdict is sure.
static void count_as_lacking(Tally *tally, const Unit *unit) {
  bool specialized = ALL_REF(code, unit->codes, code->arch.suffix != 0);
  bool is_verdict_sure = tally->lacking.count && !tally->specialized;
  if (!unit->codes.count || (!is_verdict_sure && holds_nothing(unit))) return;
  PUSH_ALL(tally->lacking, unit->codes);
  tally->specialized &= specialized;
  if (unit->kind == UNIT_MODULE) PUSH(tally->modules, registrar_of(unit->id));
}

// Where the image has no code for the GPU, the driver links the modules itself.
static void tally_image(Tally *tally, const Unit *image, Calls received) {
  bool linked = runs(image, tally->gpu), usable = true;
  EACH_REF(call, received) {
    const Unit *module = call->module;
    if (runs(module, tally->gpu) || (linked && has_code(module, tally->gpu, CODE_LTO))) continue;
    usable = false;
    if (!is_device_runtime(module->id)) count_as_lacking(tally, module);
  }
  if (!linked && !usable) count_as_lacking(tally, image);
  tally->some_runs |= received.count && linked;
}

void judge_architecture(Findings *findings, const char *name, Units units, Calls received, unsigned gpu) {
  Tally tally = {.gpu = gpu, .specialized = true};
  EACH_REF(unit, units) {
    if (unit->kind == UNIT_IMAGE)
      tally_image(&tally, unit, received);
    else if (unit->kind == UNIT_WHOLE && runs(unit, gpu))
      tally.some_runs = true;
    else if (unit->kind == UNIT_WHOLE)
      count_as_lacking(&tally, unit);
  }
  if (!tally.lacking.count) return;
  bool by_design = tally.some_runs && (tally.specialized || is_from_nvidia(name));
  Finding *finding =
      add_finding(findings, by_design ? PARTIAL_CODE_FOR_GPU : NO_CODE_FOR_GPU,
                  format("%s%s has no code that runs on sm_%u, only %s", tally.some_runs ? "part of " : "",
                         name, gpu, describe_codes(tally.lacking)),
                  name, NULL, NULL);
  EACH(module, tally.modules) table_add(&finding->symbols, module, NULL);
}

// A stored image is used only while it is up to date, so each joined module must itself have code for the
// GPU.
void judge_joined_architecture(Findings *findings, const Loaded *file, unsigned gpu) {
  Units units = {0};
  EACH_REF(unit, file->binary->code.units) {
    if (unit->kind == UNIT_IMAGE || is_device_runtime(unit->id)) continue;
    PUSH(units, *unit);
    LAST(units).kind = UNIT_WHOLE;
  }
  judge_architecture(findings, file->name, units, (Calls){0}, gpu);
}
