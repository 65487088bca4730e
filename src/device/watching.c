#include "device/watching.h"

#include "cuda/runtime_calls.h"
#include "cuda/runtime_names.h"
#include "device/jumps.h"
#include "format/host_lto.h"

const char *watched_call(const char *symbol) { return after(symbol, WATCH_PREFIX); }

unsigned watched_traits(const char *call) {
  if (same(call, "__cudaRegisterVar"))
    return SETS_VARIABLE; // without it, no write can be matched with its variable
  // Every object has this call, and it loads nothing.
  return is_runtime_call(call) && !same(call, "__cudaInitModule")
             ? traits_of_call(call) & (TAKES_ENTITY | SETS_VARIABLE)
             : 0;
}

// An object of an earlier release has fewer of its calls watched.
static unsigned traits_if_unwatched(const Object *object, const Symbol *symbol) {
  if (symbol->defined || symbol->bind != STB_GLOBAL || object->only_a_device_link) return 0;
  if (same(symbol->name, "__cudaRegisterVar") && !object->modules.count) return 0;
  unsigned traits = watched_traits(symbol->name);
  return traits && !defines_symbol(object, format(WATCH_PREFIX "%s", symbol->name)) ? traits : 0;
}

unsigned unwatched_calls(const Object *object) {
  unsigned traits = 0;
  EACH(symbol, object->symbols) traits |= traits_if_unwatched(object, symbol);
  return traits;
}

bool can_be_watched(const Object *object) {
  return !object->opaque &&
         (object->modules.count || !ANY(section, object->elf->sections, is_for_host_lto(section)));
}

// The symbol that the object's relocations name becomes the jump.
void watch_calls(const Object *object, ElfDraft *draft) {
  Digest contents = digest_of(object->elf->bytes);
  EACH(symbol, object->symbols) {
    unsigned traits = traits_if_unwatched(object, symbol);
    if (!traits) continue;
    Jump jump = {.name = format(WATCH_PREFIX "%s", symbol->name), .visibility = STV_HIDDEN};
    jump.label = format("__cudasep_jump_%s_%s", digest_name(contents), symbol->name);
    jump.target = draft_add_reference(draft, symbol->name, STB_GLOBAL, STT_FUNC, STV_DEFAULT);
    // No file exports this name. If the reference were hidden, gold would resolve it to the file's base.
    jump.hook = draft_add_reference(
        draft, traits & SETS_VARIABLE ? format(FOLLOWER_PREFIX "%s", symbol->name) : BEFORE_USE, STB_WEAK,
        STT_FUNC, STV_DEFAULT);
    size_t function = add_jump(draft, object->elf->header.e_machine, jump);
    draft_weaken(draft, function);
    draft_define_as(draft, INDEX_IN(object->symbols, symbol), function);
  }
}
