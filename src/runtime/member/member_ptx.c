#include "runtime/member/member_ptx.h"

#include "runtime/bound/binding.h"
#include "runtime/bound/homes.h"
#include "runtime/bound/instances.h"
#include "runtime/joined/cuda_calls.h"
#include "runtime/linkable/text.h"

static void *locate_for_text(void *context, const JoinedVariable *variable) {
  JoinedImage *image = context;
  const Alias *home =
      image->is_bound ? map_get(&binding_of(image)->homes, joined_hash(variable->name)) : NULL;
  if (!home) home = alias_in(image, variable);
  if (!home || (home->image && home->image->is_bound && !prepare_image(home->image, false))) return NULL;
  return address_of(home);
}

static char *write_text_of_file(const KnownFile *known, JoinedImage *image) {
  const StoredImage *stored = ((LoadedImage *)image->loaded)->stored;
  Map own_modules = {0};
  EACH_MODULE(module, &known->file)
    if (!(module->flags & MODULE_IS_COPY)) map_put(&own_modules, (uintptr_t)module->original, module);
  char *text = write_linkable_text(
      &(LinkableLibrary){.name = known->file.name,
                         .modules = image->modules,
                         .module_count = image->module_count,
                         .own_modules = &own_modules,
                         .lists_pointers = !image->is_bound && (!stored || stored->is_plain),
                         .locate = locate_for_text,
                         .context = image});
  map_clear(&own_modules);
  return text;
}

typedef struct {
  KnownFile *known;
  const char *text;
} TextRequest;

static void find_or_write_text(void *context) {
  TextRequest *request = context;
  KnownFile *known = request->known;
  JoinedImage *image = LOAD(known->image);
  uint64_t cuda_context = current_context();
  if (!cuda_context) {
    refuse_text(known->file.name, "CUDA cannot make a context", "",
                "see that the machine has a GPU and a driver");
  } else if (!image || (image->is_bound && !prepare_image(image, false))) {
    refuse_text(known->file.name, "its device code cannot be joined", "",
                "`cudasep check --gpu native` on it names the cure");
  } else if (!(request->text = map_get(&known->texts, cuda_context))) {
    request->text = write_text_of_file(known, image);
    if (request->text) map_put(&known->texts, cuda_context, (void *)request->text);
  }
}

const char *write_ptx_of_member(const Member *member) {
  TextRequest request = {member->known, NULL};
  note_use();
  with_bindings_locked(find_or_write_text, &request);
  return request.text;
}
