#include "device/watching.h"

#include "cuda/runtime_calls.h"
#include "cuda/runtime_names.h"
#include "device/jumps.h"
#include "format/host_lto.h"

const char *watched_call(const char *symbol) { return after(symbol, WATCH_PREFIX); }

unsigned watched_traits(const char *call) {
  if (same(call, "__cudaRegisterVar"))
    return SETS_VARIABLE; // it tells the follower which shadow stands for which variable
  // Every object calls __cudaInitModule, and that uses no kernel or variable.
  return is_runtime_call(call) && !same(call, "__cudaInitModule")
             ? traits_of_call(call) & (TAKES_ENTITY | SETS_VARIABLE)
             : 0;
}

// The traits of the runtime function that `symbol` refers to, if the object does not watch that call yet;
// else 0. Each call is judged alone, since an object from an earlier release watches only some.
static unsigned traits_if_unwatched(const Object *object, const Symbol *symbol) {
  if (symbol->defined || symbol->bind != STB_GLOBAL || object->only_a_device_link) return 0;
  if (same(symbol->name, "__cudaRegisterVar") && !object->modules.count) return 0;
  unsigned traits = watched_traits(symbol->name);
  return traits && !defines_symbol(object, format(WATCH_PREFIX "%s", symbol->name)) ? traits : 0;
}

unsigned unwatched_calls(const Object *object) {
  unsigned traits = 0;
  EACH_REF(symbol, object->symbols) traits |= traits_if_unwatched(object, symbol);
  return traits;
}

bool can_be_watched(const Object *object) {
  return !object->opaque &&
         (object->modules.count || !ANY_REF(section, object->elf->sections, is_for_host_lto(section)));
}

// Each undefined symbol of a runtime function is redefined as a hidden jump, so that no relocation needs to
// change. The jump refers to the real function by a new symbol.
void watch_calls(const Object *object, ElfDraft *draft) {
  Digest contents = digest_of(object->elf->bytes);
  EACH_REF(symbol, object->symbols) {
    unsigned traits = traits_if_unwatched(object, symbol);
    if (!traits) continue;
    Jump jump = {.name = format(WATCH_PREFIX "%s", symbol->name), .visibility = STV_HIDDEN};
    jump.label = format("__cudasep_jump_%s_%s", digest_name(contents), symbol->name);
    jump.target = draft_add_reference(draft, symbol->name, STB_GLOBAL, STT_FUNC, STV_DEFAULT);
    // The hook is a weak reference with default visibility, although no file exports it. gold resolves a
    // missing hidden symbol to the file's base address, and not to 0.
    jump.hook = draft_add_reference(
        draft, traits & SETS_VARIABLE ? format(FOLLOWER_PREFIX "%s", symbol->name) : BEFORE_USE, STB_WEAK,
        STT_FUNC, STV_DEFAULT);
    size_t function = add_jump(draft, object->elf->header.e_machine, jump);
    draft_weaken(draft, function);
    draft_define_as(draft, INDEX_IN(object->symbols, symbol), function);
  }
}
