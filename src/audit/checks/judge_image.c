// Device code that is older than its source: an image whose device link was not repeated, or a copy that was
// imported from a library. A module keeps its id through most edits, so a stale image still links and
// registers. Only its code gives it away.
#include "audit/checks/judge.h"

#include "analysis/parts.h"
#include "audit/code/stale_code.h"
#include "base/pages.h"
#include "device/arch.h"
#include "device/host_references.h"
#include "device/imports.h"
#include "stored/manifest.h"

enum { DIFFERS = 1, MATCHES = 2 };
enum { FIRST_RESCHEDULED_ARCH = 100 }; // from here on, the device link rewrites the instructions

typedef struct {
  Findings *findings;
  const Loaded *file;
  Arch arch;
  IndexedCubin image;
  bool whole; // no module was left out of the comparison
} Comparison;

// The unit's machine code for `arch`, or with NULL for its oldest architecture.
static const Code *cubin_for(const Unit *unit, const Arch *arch) {
  const Code *best = NULL;
  EACH_REF(code, unit->codes)
    if (is_readable_cubin(code) && (!best || code->arch.number < best->arch.number) &&
        (!arch || same_arch(code->arch, *arch)))
      best = code;
  return best;
}

static void report_stale(Comparison *comparison, const char *symbol) {
  const char *name = comparison->file->name;
  add_finding(comparison->findings, STALE_DEVICE_LINK,
              format("the image of %s differs from the objects that register with it", name), name, NULL,
              symbol);
}

static void report_too_large(Findings *findings, const Loaded *file) {
  add_finding(
      findings, NOT_CHECKED,
      format("%s has a piece of device code over 16 MiB, which was not checked for a stale link", file->name),
      file->name, NULL, NULL);
}

// Compares one module with the image, and sets MATCHES or DIFFERS in `verdicts` for each symbol that both
// have. Returns a kernel that the module's host code launches and the image lacks, or NULL.
static const char *compare_module(const Comparison *comparison, const Call *call, const Code *code,
                                  const Table *verdicts) {
  IndexedCubin module = index_cubin(call->module->file, code);
  DeviceSymbols symbols = read_cubin_symbols(module.cubin);
  const char *lost = NULL;
  EACH_REF(symbol, symbols) {
    if (!table_has(&module.symbols, symbol->name)) continue;
    unsigned *verdict = table_get(verdicts, symbol->name);
    bool is_code = symbol->kind == DEVICE_KERNEL || symbol->kind == DEVICE_FUNCTION;
    bool copied = !is_code || code->arch.number < FIRST_RESCHEDULED_ARCH;
    if (verdict && copied && (symbol->external || symbol->kind == DEVICE_KERNEL))
      *verdict |= was_linked_from(&comparison->image, &module, symbol->name) ? MATCHES : DIFFERS;
    else if (!verdict && !lost && symbol->kind == DEVICE_KERNEL &&
             is_launched_by_host(call->caller->binary->elf, symbol->name))
      lost = symbol->name;
  }
  close_cubin(module.cubin);
  return lost;
}

static void compare_modules(Comparison *comparison) {
  Table verdicts = {0};
  EACH_REF(entry, comparison->image.symbols.entries) table_add(&verdicts, entry->key, NEW(unsigned));
  EACH_REF(call, comparison->file->received) {
    if (call->module->sealed || is_device_runtime(call->module->id)) continue;
    if (call->caller != comparison->file && contains(call->caller->binary->code.linked, call->module->id))
      continue;
    // With -dlto the device link compiles the code again, so there is nothing to compare.
    const Code *code =
        has_form(call->module->codes, CODE_LTO) ? NULL : cubin_for(call->module, &comparison->arch);
    if (code && code->size > UNPACKING_LIMIT) {
      report_too_large(comparison->findings, call->caller);
      code = NULL;
    }
    comparison->whole &= code != NULL;
    if (!code) continue;
    const char *lost = compare_module(comparison, call, code, &verdicts);
    forget_pages(call->caller->binary->elf->bytes);
    forget_pages(comparison->file->binary->elf->bytes);
    if (lost) report_stale(comparison, lost);
  }
  // The link keeps any one copy of a weak symbol, so it is stale only if it matches none.
  EACH_REF(entry, verdicts.entries) {
    const Symbol *symbol = table_get(&comparison->image.symbols, entry->key);
    if (*(unsigned *)entry->value == DIFFERS && (comparison->whole || symbol->bind != STB_WEAK))
      report_stale(comparison, copy_of_text(entry->key));
  }
}

static bool links_into(const Unit *module, const Unit *image) {
  return !module->codes.count || ANY_REF(target, image->codes, any_links_for(module->codes, target->arch));
}

// The file's only image. NULL if it has several, or a sealed archive: then nothing says which image a module
// belongs to.
static const Unit *sole_image(const Loaded *file) {
  const Unit *image = NULL;
  EACH_REF(unit, file->binary->code.units) {
    if (unit->sealed || (image && unit->kind == UNIT_IMAGE)) return NULL;
    if (unit->kind == UNIT_IMAGE) image = unit;
  }
  return image;
}

// An incremental link makes several images, and records a digest of each module that went in. This compares
// the modules with those digests.
static void judge_parts(Findings *findings, const Loaded *file, bool open_ended) {
  Table hashes = read_parts_record(file->binary->elf);
  EACH_REF(call, file->received) {
    if (call->module->sealed || (open_ended && call->caller != file)) continue;
    const char *hash = table_get(&hashes, call->module->id);
    if (hash && call->module->fatbin.size && !is_hash_of(hash, call->module->fatbin))
      add_finding(findings, STALE_DEVICE_LINK,
                  format("the image of %s differs from the objects that register with it", file->name),
                  file->name, NULL, registrar_of(call->module->id));
  }
}

void judge_image(Findings *findings, const Loaded *file, bool open_ended) {
  if (has_record(file->binary->elf, PARTS_RECORD)) {
    judge_parts(findings, file, open_ended);
    return;
  }
  const Unit *image = sole_image(file);
  if (!image || !file->received.count || is_part_of_joined_image(file) || is_from_nvidia(file->name)) return;
  EACH_REF(call, file->received) {
    if (open_ended && call->caller != file) return; // the build may be about to relink the caller
    if (!links_into(call->module, image) && !holds_nothing(call->module))
      add_finding(findings, EMPTY_DEVICE_LINK,
                  format("the device link of %s is for %s, and modules in it have only %s", file->name,
                         describe_codes(image->codes), describe_codes(call->module->codes)),
                  file->name, call->caller->name, registrar_of(call->module->id));
  }
  const Code *code = cubin_for(image, NULL);
  if (!code) return;
  if (code->packing && code->size > UNPACKING_LIMIT) {
    report_too_large(findings, file);
    return;
  }
  Comparison comparison = {.findings = findings,
                           .file = file,
                           .arch = code->arch,
                           .image = index_cubin(file->name, code),
                           .whole = file->received.count == file->binary->code.linked.count &&
                                    !section_named(file->binary->elf, COPIES_SECTION)};
  compare_modules(&comparison);
  close_cubin(comparison.image.cubin);
}

static bool has_module(const Loaded *library, const Import *import) {
  return ANY_REF(unit, library->binary->code.units,
                 unit->kind == UNIT_MODULE && same(module_source(unit->id), module_source(import->id)) &&
                     is_import_of(import, unit->file, unit->id, unit->codes));
}

// A file keeps its copy of imported code when the library is replaced, unlike a caller of host code.
void judge_imports(Findings *findings, const Process *process, const Loaded *file) {
  EACH_REF(import, read_imports(file->binary->elf))
    EACH(library, process->files) {
      if (!same(import->library, library->binary->dynamic.name) || has_module(library, import)) continue;
      add_finding(
          findings, STALE_IMPORT,
          format("%s has a copy of device code from %s, which has changed since", file->name, library->name),
          file->name, library->name, registrar_of(import->id));
    }
}
