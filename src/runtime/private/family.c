#include "runtime/private/family.h"

#include "runtime/driver_calls.h"
#include <stdio.h>

void join_families(Holder *holder) {
  holder->kin = holder;
  for (uint32_t n = 0; n < holder->record->family_count; n++) {
    Family *family = holder->families[n];
    // Only the newest member needs to be told that it has a sibling. The older ones were told when it joined.
    Holder *sibling = family->first && n < holder->record->module_count ? family->first->holder : NULL;
    if (sibling) {
      holder->is_late |= LOAD(family->was_used);
      holder->has_siblings = true;
      holder->kin = sibling->kin;
      STORE(sibling->has_siblings, true);
    }
    holder->memberships[n] = (Membership){holder, family->first};
    STORE(family->first, &holder->memberships[n]);
  }
}

void leave_families(Holder *holder, bool waits_for_visitors) {
  leave_first_families(holder, waits_for_visitors);
  for (uint32_t n = 0; n < holder->record->family_count; n++) {
    Family *family = holder->families[n];
    Membership **link = &family->first;
    while (*link != &holder->memberships[n]) link = &(*link)->next;
    STORE(*link, (*link)->next);
    while (waits_for_visitors && LOAD(family->visitors)) pause_briefly();
  }
}

uint64_t context_in_use(void) {
  int (*get_current)(void **) = DRIVER(cuCtxGetCurrent, void **);
  int (*get_id)(void *, unsigned long long *) = DRIVER(cuCtxGetId, void *, unsigned long long *);
  void *context = NULL;
  unsigned long long id;
  if (!get_current || !get_id || get_current(&context) || !context) return 0;
  return get_id(context, &id) ? 0 : id + 1;
}

ContextState *state_in(Holder *holder, uint64_t context) {
  for (ContextState *fresh = NULL;;) {
    ContextState *first = LOAD(holder->contexts), *state = first;
    while (state && state->context != context) state = state->next;
    if (state && fresh) carried_free(fresh);
    if (state) return state;
    if (!fresh)
      fresh = carried_allocate(1, sizeof *fresh + holder->record->variable_count * sizeof *fresh->stamps);
    fresh->context = context;
    fresh->next = first;
    if (__atomic_compare_exchange_n(&holder->contexts, &first, fresh, false, __ATOMIC_SEQ_CST,
                                    __ATOMIC_SEQ_CST))
      return fresh;
  }
}

static Family *family_of(const Holder *holder, uint32_t variable) {
  return holder->families[variables_of(holder->record)[variable].family];
}

// Says whether the sibling has a copy of the variable, and gives its number there.
static bool find_counterpart(const Holder *holder, uint32_t variable, const Holder *sibling,
                             uint32_t *theirs) {
  const FollowedVariable *own_variable = &variables_of(holder->record)[variable];
  bool is_inline = own_variable->family >= holder->record->module_count;
  if (sibling == holder || (is_inline && sibling->kin != holder->kin)) return false;
  const NameSlot *slot = find_name(variable_names_of(sibling->record), own_variable->name);
  if (!slot) return false;
  *theirs = slot->value;
  const Copy *own = &holder->copies[variable], *other = &sibling->copies[*theirs];
  return own->shadow && other->shadow && own->shadow != other->shadow && own->size == other->size;
}

// Whether the follower's copy takes the uploads of `leader`. It does not if the follower has an entry point
// of its own that surely uploads the variable. One that the leader has too is common code, which the loader
// may have run for the leader alone.
static bool follows(const Holder *follower, uint32_t number, const Holder *leader) {
  const FollowedVariable *variable = &variables_of(follower->record)[number];
  for (uint32_t i = 0; i < variable->setter_count; i++)
    if (!find_name(namers_of(leader->record), setters_of(follower->record)[variable->first_setter + i]))
      return false;
  return variable->follows;
}

static int report(int error) {
  if (error)
    fprintf(stderr,
            "cudasep: an upload to a device variable could not be repeated for another library that holds it "
            "(CUDA error %d); if each is to set its own, link with --cudasep-own for it\n",
            error);
  return error;
}

static void copy_latest_upload(Holder *holder, uint32_t variable, uint64_t context) {
  Family *family = family_of(holder, variable);
  const Holder *leader = NULL;
  uint32_t theirs, leaders_number = 0;
  uint64_t latest = STAMP_APART;
  ADD_TO(family->visitors, 1);
  for (Membership *member = LOAD(family->first); member; member = LOAD(member->next)) {
    if (!find_counterpart(holder, variable, member->holder, &theirs) ||
        !follows(holder, variable, member->holder))
      continue;
    uint64_t stamp = LOAD(state_in(member->holder, context)->stamps[theirs]);
    if (stamp <= latest) continue;
    latest = stamp;
    leader = member->holder;
    leaders_number = theirs;
  }
  void *source = leader ? NULL : latest_in_first_family(holder, variable);
  bool has_source =
      leader ? !leader->runtime->locate(&source, leader->copies[leaders_number].shadow) : source != NULL;
  if (has_source)
    report(holder->runtime->fetch(holder->copies[variable].shadow, source, holder->copies[variable].size));
  ADD_TO(family->visitors, -UINT64_C(1));
}

// Brings the holder's copies up to date in this context, once. Asking for a copy's address loads its image,
// and that waits for all earlier uploads to finish. Returns whether this call did the work.
static bool catch_up(Holder *holder, ContextState *state) {
  __typeof__(state->progress) expected = NOT_CAUGHT_UP;
  if (!__atomic_compare_exchange_n(&state->progress, &expected, CATCHING_UP, false, __ATOMIC_SEQ_CST,
                                   __ATOMIC_SEQ_CST)) {
    while (LOAD(state->progress) != CAUGHT_UP) pause_briefly();
    return false;
  }
  enum { CAPTURE_MODE_RELAXED = 2 }; // so that these calls do not invalidate a stream capture
  int mode = CAPTURE_MODE_RELAXED;
  holder->runtime->exchange_capture_mode(&mode);
  for (uint32_t variable = 0; variable < holder->record->variable_count; variable++) {
    const void *shadow = holder->copies[variable].shadow;
    void *address;
    if (!shadow || !variables_of(holder->record)[variable].follows || LOAD(state->stamps[variable])) continue;
    if (holder->runtime->locate(&address, shadow))
      STORE(state->stamps[variable], STAMP_APART); // nvlink has dropped it, or there is no code for this GPU
    else if (LOAD(family_of(holder, variable)->uploads) || LOAD(holder->delegates))
      copy_latest_upload(holder, variable, state->context);
  }
  holder->runtime->exchange_capture_mode(&mode);
  STORE(state->progress, CAUGHT_UP);
  return true;
}

// The context that the coming call will use. The runtime creates it lazily, so if there is none yet, asking
// for a variable's address brings that about.
static uint64_t context_for_use(const Holder *holder) {
  uint64_t context = context_in_use();
  void *address;
  for (uint32_t variable = 0; !context && variable < holder->record->variable_count; variable++)
    if (holder->copies[variable].shadow) {
      holder->runtime->locate(&address, holder->copies[variable].shadow);
      return context_in_use();
    }
  return context;
}

void catch_up_with_family(Holder *holder) {
  if (!LOAD(holder->was_used) && !__atomic_exchange_n(&holder->was_used, true, __ATOMIC_SEQ_CST)) {
    for (uint32_t module = 0; module < holder->record->module_count; module++)
      STORE(holder->families[module]->was_used, true);
    meet_first_families(holder);
  }
  uint64_t context = LOAD(holder->has_siblings) ? context_for_use(holder) : 0;
  ContextState *state = context ? state_in(holder, context) : NULL;
  if (!state || LOAD(state->progress) == CAUGHT_UP || !catch_up(holder, state)) return;
  for (uint32_t module = 0; module < holder->record->module_count; module++) {
    Family *family = holder->families[module];
    ADD_TO(family->visitors, 1);
    for (Membership *member = LOAD(family->first); member; member = LOAD(member->next))
      if (!LOAD(member->holder->is_late)) catch_up(member->holder, state_in(member->holder, context));
    ADD_TO(family->visitors, -UINT64_C(1));
  }
}

// Repeats the same call for a follower's copy, so that it has the same order in the same stream. A late
// sibling that has not been used is skipped: it will catch up.
static int repeat_for(Holder *follower, uint32_t variable, const Upload *upload, uint64_t context) {
  ContextState *state = state_in(follower, context);
  if (LOAD(follower->is_late) && LOAD(state->progress) == NOT_CAUGHT_UP) return 0;
  catch_up(follower, state);
  if (LOAD(state->stamps[variable]) != STAMP_FOLLOWING) return 0;
  return follower->runtime->upload(follower->copies[variable].shadow, upload);
}

int pass_on(Holder *holder, uint32_t variable, const Upload *upload) {
  uint64_t context = context_in_use();
  Family *family = family_of(holder, variable);
  ContextState *state = state_in(holder, context);
  uint64_t stamp = STAMP_APART + ADD_TO(family->uploads, 1);
  STORE(state->stamps[variable], stamp);
  // An upload in a stream capture is not repeated. A second node would change the user's graph, and its
  // replays would overwrite what the sibling later writes itself.
  if (!LOAD(holder->has_siblings)) return 0;
  if (holder->runtime->is_captured(upload)) return pass_on_to_first_family(holder, variable, NULL);
  int error = pass_on_to_first_family(holder, variable, upload);
  uint32_t theirs;
  ADD_TO(family->visitors, 1);
  for (Membership *member = LOAD(family->first); member && !error; member = LOAD(member->next))
    if (find_counterpart(holder, variable, member->holder, &theirs) &&
        follows(member->holder, theirs, holder))
      error = repeat_for(member->holder, theirs, upload, context);
  ADD_TO(family->visitors, -UINT64_C(1));
  return report(error);
}
