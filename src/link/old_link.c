#include "link/old_link.h"

#include "base/path.h"
#include "base/text.h"
#include "link/architectures.h"
#include "link/record.h"
#include "link/settings.h"
#include "model/names.h"

Table dynamically_bound(const Object *library) {
  Table names = {0};
  EACH(section, library->elf->sections) {
    if (section->header.sh_type != SHT_RELA || !(section->header.sh_flags & SHF_ALLOC)) continue;
    Relocations relocations = read_relocations(library->elf, section);
    EACH(relocation, relocations)
      if (relocation->symbol && relocation->symbol < library->symbols.count)
        table_add(&names, library->symbols.items[relocation->symbol].name, NULL);
  }
  return names;
}

// A program's registrars come before a library's. If it has all of them, it takes that library's modules
// over.
static void note_libraries_taken_over(Plan *plan, const Part *link) {
  EACH(part, plan->selection.libraries) {
    const Object *library = (*part)->object;
    bool has_all = library->registered.count;
    EACH(id, library->registered)
      has_all &= table_get(&plan->covered, *id) == link && !table_has(&plan->hosts, *id);
    Table looked_up = has_all ? dynamically_bound(library) : (Table){0};
    EACH(module, library->modules)
      if (table_has(&looked_up, format(REGISTRAR "%s", (*module)->id)))
        table_add(&plan->lendable, (*module)->id, *module);
  }
}

static bool has_absolute_addresses(const Object *link) {
  EACH(section, link->elf->sections) {
    if (!starts_with(section->name, ".rela.text") || link->elf->header.e_machine != EM_X86_64) continue;
    Relocations relocations = read_relocations(link->elf, section);
    EACH(relocation, relocations)
      if (relocation->type == R_X86_64_32 || relocation->type == R_X86_64_32S) return true;
  }
  return false;
}

static Codes image_codes(const Object *link) {
  const Section *image = section_named(link->elf, IMAGE_SECTION);
  return image ? read_fatbin(link->name, image->bytes) : (Codes){0};
}

static const char *flaw_with_module(const Part *link, Codes image, const Recorded *recorded, const Part *host,
                                    const char *id) {
  const Module *module = find_module(host->object->modules, id);
  // nvcc's objects carry no record. Members of an archive have no times of their own.
  if (recorded ? !same(recorded->hash, module_hash(module))
               : !link->member && !host->member && is_newer(host->file->path, link->file->path))
    return format("it is stale: %s has changed since", host->object->name);
  EACH(code, image)
    if (code->kind == CODE_CUBIN && !settings.allows_missing_arch && !module_links_for(module, code->arch))
      return format("it is for %s, for which %s has no code", code_name(CODE_CUBIN, code->arch),
                    host->object->name);
  return NULL;
}

// Why the link cannot stay, or NULL.
static const char *flaw_of(Plan *plan, const Part *link) {
  if (settings.role == ROLE_MEMBER) return "the group's hub holds the device link";
  if (!link->member && !link->object->registered.count) return "it holds no module";
  if (!link->member && !plan->sees_host_link) return "this is a new device link";
  if (!link->member && plan->wanted.entries.count) return "it does not hold every module of this link";
  if (!plan->is_program && has_absolute_addresses(link->object)) return "it is not position-independent";
  if (plan->is_program) note_libraries_taken_over(plan, link);
  Table record = read_record(link->object);
  Codes image = image_codes(link->object);
  EACH(id, link->object->registered) {
    const Part *host = table_get(&plan->hosts, *id);
    const char *flaw;
    if (table_get(&plan->covered, *id) != link || table_has(&plan->wanted, *id))
      return format("the module of %s belongs to another device link", module_source(*id));
    if (host && (flaw = flaw_with_module(link, image, table_get(&record, *id), host, *id))) return flaw;
    if (host || is_lent(plan, *id)) continue;
    if (is_device_runtime(*id)) {
      plan->missing_runtime = *id;
    } else if (settings.role != ROLE_HUB) {
      flaw = format("it holds the module of %s, whose object is not in this link", module_source(*id));
      PUSH(plan->orphans, format("%s: %s", link->object->name, flaw));
      return flaw;
    }
  }
  return NULL;
}

// The object that the record names is best, since its host side comes along. A library's copy will do.
static void add_spares(Plan *plan, const char *id, const Recorded *recorded) {
  InputFile *file = recorded ? open_input(plan->inputs, recorded->path) : NULL;
  Parts parts = file ? parts_with_modules(file) : (Parts){0};
  EACH(part, parts) {
    Module *module = find_module((*part)->object->modules, id);
    if (module) PUSH(plan->spares, (Offer){module, *part, true});
  }
  EACH(library, plan->selection.libraries) {
    Module *module = find_module(embedded_modules((*library)->object), id);
    if (module) PUSH(plan->spares, (Offer){module, NULL, true});
  }
}

static void drop_link(Plan *plan, Part *link, const char *flaw) {
  if (settings.role == ROLE_HUB && link->object->registered.count)
    fail("%s: %s; run the group's device link again", link->object->name, flaw);
  explain("setting %s aside: %s", link->object->name, flaw);
  link->dropped = true;
  Codes image = image_codes(link->object);
  if (plan->sees_host_link)
    EACH(code, image) PUSH(plan->former_codes, *code);
  Table record = read_record(link->object);
  EACH(id, link->object->registered) {
    if (is_device_runtime(*id)) continue; // nvlink decides that anew
    if (table_has(&plan->hosts, *id) || is_lent(plan, *id))
      want_module(plan, *id);
    else
      add_spares(plan, *id, table_get(&record, *id));
  }
}

bool drop_unfit_links(Plan *plan) {
  plan->missing_runtime = NULL;
  EACH(part, plan->selection.objects) {
    const char *flaw = (*part)->object->only_a_device_link ? flaw_of(plan, *part) : NULL;
    if (!flaw) continue;
    drop_link(plan, *part, flaw);
    return true;
  }
  return false;
}
