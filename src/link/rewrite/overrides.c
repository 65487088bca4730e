// A program, or a library with no device code, may define a function that a private library has bound: a
// test's mock, say. Under nvcc that override wins. So the program also defines the name by which the library
// calls its function (policy/binding_record.h), as a jump to the override.
#include "link/rewrite/edits.h"

#include "device/jumps.h"
#include "format/demangle.h"

void let_overrides_win(const Plan *plan, ElfDraft *draft) {
  EACH(entry, plan->overrides.entries) {
    explain("letting the override of %s win inside its library too", demangle(entry->value));
    Jump jump = {.name = entry->key,
                 .target = draft_add_reference(draft, entry->value, STB_WEAK, STT_FUNC, STV_DEFAULT)};
    add_jump(draft, plan->request.inputs->machine, jump);
  }
}
