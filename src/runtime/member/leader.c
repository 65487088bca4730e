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

static bool has_work(void) {
  EACH_FILE(file, &loader.set)
    if (!file->image) return true;
  return false;
}

static void settle_files(void) {
  bool has_context = may_have_context();
  adopt_new_files(&own_leader);
  lock_loader();
  // Files of the earlier release can have no bound image, and are promised to join until the first use.
  bool may_replace = !loader.is_used && (!has_context || loader.has_earlier_member);
  EACH_FILE(file, &loader.set) {
    have_modules_call_in(((KnownFile *)file)->member);
    register_latecomers((KnownFile *)file, may_replace);
  }
  if (has_work()) place_files(&loader.set, may_replace);
  for (JoinedImage **link = &loader.set.images; *link;) {
    if ((*link)->is_dissolved) {
      unregister_image(*link);
      *link = (*link)->next;
    } else {
      link = &(*link)->next;
    }
  }
  EACH_IMAGE(image, &loader.set)
    if (!image->loaded) register_image(image);
  EACH_FILE(file, &loader.set) tell_verdict((KnownFile *)file);
  unlock_loader();
  prepare_opened_images();
}
