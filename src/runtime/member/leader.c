#include "runtime/member/leader.h"

#include "runtime/bound/explanations.h"
#include "runtime/bound/instances.h"
#include "runtime/joined/cuda_calls.h"
#include "runtime/joined/images.h"
#include "runtime/member/adoption.h"
#include "runtime/member/routing.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static void settle_files(void);
static const Leader own_leader = {settle_files, note_use, initialize_managed_variables};

const Leader *become_leader(void) {
  find_registrars();
  pthread_atfork(lock_loader, unlock_loader, unlock_loader);
  return &own_leader;
}

// A missing symbol may yet come with another library, so that is said only at the first use.
static void tell_verdict(KnownFile *known) {
  if (known->told) return;
  char *sentence = sentence_for(&known->file);
  known->told = known->file.verdict > LACKS_SYMBOL;
  if (known->told && sentence) fputs(sentence, stderr);
  STORE(known->member->complaint, known->told ? NULL : sentence);
  if (known->told) free(sentence);
}

// A static initializer may launch a kernel that needs a file whose own constructors have yet to run.
static void have_modules_call_in(const MemberBase *member) {
  for (unsigned i = 0; !member->started && member->arrived < member->callers && i < member->callers; i++)
    if (member->constructors[i] && !member->callbacks[i]) member->constructors[i]();
}

static bool is_settled(const KnownFile *known) {
  for (size_t i = 0; known->image && i < known->member->callers; i++)
    if (!known->member->callbacks[i] || has_new_callback(known, i)) return false;
  return known->image;
}

// Opening a library should not cost more for each one that is open already, so the settled ones are skipped.
static JoinedFile *last_settled;
static JoinedFile *first_unsettled(void) { return last_settled ? last_settled->next : loader.set.files; }

static void settle_files(void) {
  bool has_context = may_have_context();
  adopt_new_files(&own_leader);
  lock_loader();
  // Files of the earlier release can have no bound image, and are promised to join until the first use.
  bool may_replace = !loader.is_used && (!has_context || loader.has_earlier_member);
  EACH_FILE_FROM(file, first_unsettled()) {
    have_modules_call_in(((KnownFile *)file)->member);
    register_latecomers((KnownFile *)file, may_replace);
  }
  JoinedImage *first_new = place_files(&loader.set, may_replace);
  if (loader.set.dissolved.count) last_settled = NULL;
  EACH_POINTER(JoinedImage, image, loader.set.dissolved) unregister_image(image);
  loader.set.dissolved.count = 0;
  for (JoinedImage *image = first_new; image; image = image->next) register_image(image);
  EACH_FILE_FROM(file, first_unsettled()) tell_verdict((KnownFile *)file);
  while (first_unsettled() && is_settled((KnownFile *)first_unsettled())) last_settled = first_unsettled();
  unlock_loader();
  prepare_opened_images();
}
