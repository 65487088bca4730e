#include "link/rewrite/drafts.h"

#include "format/host_lto.h"

struct Drafts {
  const Drafts *earlier;
  VECTOR(ElfDraft *) by_number; // of the input object; NULL for one that has not been changed in this set
};

Drafts *new_drafts(const Drafts *earlier) {
  Drafts *drafts = NEW(Drafts);
  drafts->earlier = earlier;
  return drafts;
}

const ElfDraft *find_draft(const Drafts *drafts, const InputObject *input) {
  for (; drafts; drafts = drafts->earlier)
    if (input->number < drafts->by_number.count && drafts->by_number.items[input->number])
      return drafts->by_number.items[input->number];
  return input->draft;
}

// An object from -ffat-lto-objects has both machine code and the compiler's intermediate code. The linker
// would compile the latter again, and so lose the edits and any device code. Renaming its sections hides it.
static ElfDraft *first_draft(const Object *object) {
  ElfDraft *draft = draft_copy(object->elf);
  EACH_REF(section, object->elf->sections)
    if (is_for_host_lto(section) && !object->opaque)
      draft_rename_section(draft, section_index(object->elf, section), ".cudasep.unused");
  return draft;
}

ElfDraft *draft_of(Drafts *drafts, const InputObject *input) {
  while (drafts->by_number.count <= input->number) PUSH(drafts->by_number, NULL);
  ElfDraft **own = &drafts->by_number.items[input->number];
  if (*own) return *own;
  const ElfDraft *earlier = find_draft(drafts, input);
  *own = earlier ? draft_duplicate(earlier) : first_draft(input->object);
  return *own;
}
