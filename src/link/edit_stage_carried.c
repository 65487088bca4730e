// The edit that gives a file what it needs when it is loaded: the binder with its record of rivals, and the
// follower.
#include "link/edit_stage.h"

#include "device/watching.h"
#include "format/demangle.h"
#include "link/carrier.h"
#include "link/rewrite/edits.h"
#include "link/rewrite/pieces.h"
#include "policy/rival_record.h"
#include "stored/manifest.h"

void explain_bindings(const Settings *settings, const Bindings *bindings) {
  if (!explaining) return;
  if (settings->bind != BIND_NONE)
    explain("hiding the registration symbols, so that no other library's modules call in here");
  EACH_REF(entry, bindings->bound.entries) {
    const Bound *bound = entry->value;
    const char *when = bound->asked         ? "locally"
                       : bound->for_runtime ? "locally against another runtime"
                                            : "locally against a rival";
    if (is_preemptible(bound->symbol))
      explain("binding %s %s: %s%s", demangle(entry->key), when, bound->reason,
              bound->cause ? readable_device_name(bound->cause) : "");
  }
  EACH_REF(copy, bindings->following.copies)
    if (copy->flags & COPY_FOLLOWS)
      explain("%s follows a sibling's uploads, %s", readable_device_name(copy->name),
              copy->flags & COPY_HAS_SETTERS ? "unless an entry point that only this library has sets it"
                                             : "until this library sets it");
  EACH(hook, bindings->hooks) explain("leaving %s replaceable: it is weak, and not inline", demangle(hook));
}

bool has_follower(const Bindings *bindings) {
  return ANY_REF(copy, bindings->following.copies, !(copy->flags & (COPY_IS_OWN | COPY_IS_HIDDEN)));
}

void watch_objects(Drafts *drafts, const Plan *plan) {
  EACH(input, plan->selection.objects)
    if (can_be_watched(input->object) && unwatched_calls(input->object))
      watch_calls(input->object, draft_of(drafts, input));
}

static unsigned thread_access_of(const Plan *plan, const Bindings *bindings, const ElfFile *linked) {
  if (!ANY_REF(entry, bindings->bound.entries, ((const Bound *)entry->value)->symbol->type == STT_TLS))
    return 0;
  unsigned access = linked ? thread_access_in(linked) : 0;
  EACH(input, plan->selection.objects)
    if (input->object->elf) access |= thread_access_in(input->object->elf);
  return access;
}

void add_carried_code(const LinkInputs *in, const Plan *plan, const Bindings *bindings, const ElfFile *linked,
                      ElfDraft *draft) {
  if (!bindings->applied) return;
  Bytes rivals = rival_record(&bindings->leads, in->request.settings.group);
  Digest key = digest_of(rivals);
  EACH(module, plan->modules) digest_text(&key, module->id);
  digest_number(&key, in->request.product);
  Carrier carrier = carrier_for(in, draft, key);
  if (!plan->request.is_program) add_binder(&carrier, rivals, thread_access_of(plan, bindings, linked));
  if (has_follower(bindings)) {
    FollowerTable table = follower_table(&bindings->following);
    add_follower(&carrier, &table);
  }
  if (bindings->shared.count) add_text_record(draft, SHARED_RECORD, bindings->shared);
  if (bindings->following.copies.count)
    add_record(draft, FOLLOWING_RECORD, following_record(bindings->following.copies));
}
