// A private library hides its registrars, so a program can no longer take it over as it would under nvcc (see
// plan/remote_modules.h). Where that could matter, each registrar first looks for a function with a name that
// only this set of modules has, and hands the call on if another file defines it.

#include "device/jumps.h"
#include "device/names.h"
#include "link/rewrite/edits.h"

// The registrar's symbol becomes a jump: to the hook if another file defines that, and else to its old code.
static void add_gate(ElfDraft *draft, const Object *link, const Symbol *registrar, const char *hook) {
  size_t symbol = INDEX_IN(link->symbols, registrar);
  const char *id = registrar_id(registrar->name);
  Jump jump = {.name = format("__cudasep_gate%s", id), .visibility = STV_HIDDEN};
  jump.target = draft_add_alias(draft, symbol, format("__cudasep_registrar%s", id), STB_GLOBAL);
  jump.hook = draft_add_reference(draft, hook, STB_WEAK, STT_FUNC, STV_DEFAULT);
  draft_set_visibility(draft, jump.target, STV_HIDDEN);
  draft_define_as(draft, symbol, add_jump(draft, link->elf->header.e_machine, jump));
  draft_rename_symbol(draft, symbol, registrar->name);
  draft_set_visibility(draft, symbol, registrar->visibility);
}

void add_takeover_hooks(Drafts *drafts, const InputObject *link) {
  const Object *object = link->object;
  uint16_t machine = object->elf->header.e_machine;
  EACH_REF(symbol, object->symbols)
    if (takeover_id(symbol->name) || (machine != EM_X86_64 && machine != EM_AARCH64)) return;
  const char *prefix = takeover_prefix(object->registered);
  EACH_REF(symbol, object->symbols) {
    const char *id = symbol->defined && symbol->bind != STB_LOCAL ? after(symbol->name, REGISTRAR) : NULL;
    if (id && !is_device_runtime(id))
      add_gate(draft_of(drafts, link), object, symbol, format("%s%s", prefix, id));
  }
}

void answer_takeover_hooks(Drafts *drafts, const InputObject *link, const Plan *plan, Strings *exports) {
  EACH_REF(symbol, link->object->symbols) {
    const char *id = symbol->defined ? after(symbol->name, REGISTRAR) : NULL;
    const char *hook = id ? table_get(&plan->taken_over, id) : NULL;
    if (!hook) continue;
    draft_add_alias(draft_of(drafts, link), INDEX_IN(link->object->symbols, symbol), hook, STB_GLOBAL);
    PUSH(*exports, hook);
  }
}
