// A link line may bring device-link objects along, made earlier by nvcc or by cudasep. One that fits this
// link is kept. One that is stale, or holds other modules than the host link does, is set aside, and its
// modules go into a new device link.

#include "device/arch.h"
#include "device/imports.h"
#include "device/names.h"
#include "link/plan/planner.h"
#include "link/plan/record.h"

static bool has_absolute_addresses(const Object *link) {
  EACH_REF(section, link->elf->sections) {
    if (!MATCHES_ONE_OF(section->name, ".rela.text*", ".crel.text*") ||
        link->elf->header.e_machine != EM_X86_64)
      continue;
    EACH_REF(relocation, read_relocations(link->elf, section))
      if (relocation->type == R_X86_64_32 || relocation->type == R_X86_64_32S) return true;
  }
  return false;
}

Codes image_codes(const Object *link) {
  return read_fatbin(link->name, section_bytes(link->elf, IMAGE_SECTION));
}

static const char *flaw_with_module(const Plan *plan, Codes image, const Recorded *recorded,
                                    const InputObject *host, const char *id) {
  const Module *module = find_module(host->object->modules, id);
  if (recorded && !is_hash_of(recorded->hash, module->fatbin))
    return format("it is stale: %s has changed since", host->object->name);
  EACH_REF(code, image)
    if (code->kind == CODE_CUBIN && !plan->request.settings->allows_missing_arch &&
        !any_links_for(module->codes, code->arch))
      return format("it is for %s, for which %s has no code", code_name(CODE_CUBIN, code->arch),
                    host->object->name);
  return NULL;
}

static bool has_old_copy(const Plan *plan, const Object *link) {
  EACH_REF(import, read_imports(link->elf))
    EACH(library, plan->request.libraries) {
      if (!same(import->library, library_name(library->object))) continue;
      const Module *module = find_module(embedded_modules(library->object), import->id);
      if (!module || !is_import_of(import, module->object->name, module->id, module->codes)) return true;
    }
  return false;
}

// Why the link cannot stay, or NULL.
static const char *flaw_of(Plan *plan, const InputObject *link) {
  if (!link->member && !link->object->registered.count) return "it holds no module";
  if (!link->member && !plan->request.sees_host_link) return "this is a new device link";
  if (!link->member && joins(plan->request.settings))
    return "a joined link makes its own, since it sees the libraries";
  if (!link->member && is_joined(link->object->elf, NULL)) return "it is joined, and this link is not";
  if (!link->member && plan->request.settings->is_linkable &&
      !defines_symbol(link->object, LINKABLE_FUNCTION))
    return "it is not linkable";
  if (!link->member && plan->wanted.entries.count) return "it does not hold every module of this link";
  if (!plan->request.is_program && has_absolute_addresses(link->object))
    return "it is not position-independent";
  if (plan->request.is_program) note_libraries_covered_by(plan, link);
  if (has_old_copy(plan, link->object)) return "a library has changed since its device code was copied";
  Table record = read_record(link->object);
  Codes image = image_codes(link->object);
  EACH(id, link->object->registered) {
    const InputObject *host = table_get(&plan->hosts, id);
    if (table_has(&plan->taken_over, id))
      return "the library that it takes over has to call in by other names";
    if (table_get(&plan->covered, id) != link || table_has(&plan->wanted, id))
      return format("the module of %s belongs to another device link", module_source(id));
    const char *flaw = host ? flaw_with_module(plan, image, table_get(&record, id), host, id) : NULL;
    if (flaw) return flaw;
    if (host || is_remote(plan, id)) continue;
    if (is_device_runtime(id)) {
      plan->missing_runtime = id;
    } else {
      flaw = format("it holds the module of %s, whose object is not in this link", module_source(id));
      PUSH(plan->orphans, format("%s: %s", link->object->name, flaw));
      return flaw;
    }
  }
  return lists_input(plan->request.stale_links, link)
             ? "it is stale: its modules no longer link to the same code"
             : NULL;
}

// The module's object is not on this line, but the old device link recorded where it was. That file becomes a
// candidate. It is better than a shared library's copy, since it brings the host code too.
static void look_elsewhere(Plan *plan, const char *id, const Recorded *recorded) {
  const InputFile *file = recorded ? table_get(&plan->request.recorded_files, recorded->path) : NULL;
  InputObjects objects = file ? objects_with_modules(file) : (InputObjects){0};
  EACH(input, objects) {
    const Module *module = find_module(input->object->modules, id);
    if (module) PUSH(plan->elsewhere, (Candidate){module, input, true});
  }
}

static void drop_link(Plan *plan, const InputObject *link, const char *flaw) {
  explain("setting %s aside: %s", link->object->name, flaw);
  PUSH(plan->set_aside, link);
  Codes image = image_codes(link->object);
  if (plan->request.sees_host_link) PUSH_ALL(plan->former_codes, image);
  Table record = read_record(link->object);
  EACH(id, link->object->registered) {
    if (is_device_runtime(id)) continue; // nvlink decides that anew
    if (table_has(&plan->hosts, id) || is_remote(plan, id))
      want_module(plan, id);
    else
      look_elsewhere(plan, id, table_get(&record, id));
  }
}

bool drop_unfit_links(Plan *plan) {
  plan->missing_runtime = NULL;
  EACH(input, plan->selection.objects) {
    const char *flaw = input->object->only_a_device_link ? flaw_of(plan, input) : NULL;
    if (!flaw) continue;
    drop_link(plan, input, flaw);
    return true;
  }
  return false;
}
