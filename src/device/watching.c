#include "device/watching.h"

#include "device/jumps.h"

const char *watched_call(const char *symbol) { return after(symbol, WATCH_PREFIX); }

bool is_watched(const Object *object) {
  return ANY(symbol, object->symbols, symbol->defined && watched_call(symbol->name));
}

static bool needs_watching(const Object *object, const Symbol *symbol) {
  if (symbol->defined || symbol->bind != STB_GLOBAL) return false;
  if (same(symbol->name, "__cudaRegisterVar")) return object->modules.count;
  return IS_ONE_OF(symbol->name, "cudaMemcpyToSymbol", "cudaMemcpyToSymbol_ptds", "cudaMemcpyToSymbolAsync",
                   "cudaMemcpyToSymbolAsync_ptsz", "cudaGetSymbolAddress");
}

bool has_unwatched_calls(const Object *object) {
  return ANY(symbol, object->symbols, needs_watching(object, symbol)) && !object->only_a_device_link &&
         !is_watched(object);
}

// The symbol that the object's relocations name becomes the jump.
void watch_calls(const Object *object, ElfDraft *draft) {
  Digest contents = digest_of(object->elf->bytes);
  EACH(symbol, object->symbols) {
    if (!needs_watching(object, symbol)) continue;
    Jump jump = {.name = format(WATCH_PREFIX "%s", symbol->name), .visibility = STV_HIDDEN};
    jump.label = format("__cudasep_jump_%s_%s", digest_name(contents), symbol->name);
    jump.target = draft_add_reference(draft, symbol->name, STB_GLOBAL, STT_FUNC, STV_DEFAULT);
    // No file exports this name. If the reference were hidden, gold would resolve it to the file's base.
    jump.hook = draft_add_reference(draft, format(FOLLOWER_PREFIX "%s", symbol->name), STB_WEAK, STT_FUNC,
                                    STV_DEFAULT);
    size_t function = add_jump(draft, object->elf->header.e_machine, jump);
    draft_weaken(draft, function);
    draft_define_as(draft, INDEX_IN(object->symbols, symbol), function);
  }
}
