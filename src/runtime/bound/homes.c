#include "runtime/bound/homes.h"

#include "runtime/joined/cuda_calls.h"
#include "runtime/joined/images.h"
#include "runtime/marks.h"
#include <string.h>

void *address_of(const Alias *alias) {
  if (alias->variable.flags & VARIABLE_IS_MANAGED) {
    RUNTIME(__cudaInitModule, void **)(alias->handle);
    return alias->shadow;
  }
  return address_of_shadow(shadow_of(alias));
}

// The vtables of a file from an earlier release have no alias yet. CUDA 13's runtime still takes one.
Alias *alias_in(JoinedImage *image, const JoinedVariable *variable) {
  LoadedImage *loaded = image->loaded;
  Alias *alias = map_get(&loaded->aliases, joined_hash(variable->name));
  if (alias) return alias;
  void **handle = loaded->stored && variable->module
                      ? map_get(&loaded->parts, (uintptr_t)variable->module->original)
                      : loaded->handles[0];
  return handle ? register_alias(image, handle, variable) : NULL;
}

// Private libraries

typedef struct {
  const JoinedVariable *variable;
  void *shadow;
} OfferSearch;

// auditwheel turns libcore.so.1 into libcore-0a1b2c3d.so.1.
static bool is_name_of(const char *soname, const char *origin) {
  enum { HASH_LENGTH = 9 };
  size_t stem = strcspn(origin, ".");
  bool has_hash =
      strlen(soname) == strlen(origin) + HASH_LENGTH && !strncmp(soname, origin, stem) && soname[stem] == '-';
  return !strcmp(soname, origin) || (has_hash && !strcmp(soname + stem + HASH_LENGTH, origin + stem));
}

static int find_offer(LoadedFile *file, size_t size, void *context) {
  (void)size;
  OfferSearch *search = context;
  size_t position = 0;
  unsigned kind;
  for (const OfferedVariables *offer; (offer = next_mark(file, &position, &kind));) {
    if (kind != MARK_OF_VARIABLES || offer->runtime != cudasep_member.base.runtime) continue;
    bool is_origin = is_name_of(soname_of(file), search->variable->module->origin);
    for (size_t i = 0; is_origin && i < offer->count; i++)
      if (!strcmp(offer->variables[i].name, search->variable->name) &&
          offer->variables[i].size == search->variable->size)
        search->shadow = offer->variables[i].image == NO_IMAGE_HAS_IT ? search : (void *)&offer->shadows[i];
  }
  return search->shadow != NULL;
}

static bool is_imported_from_private_library(const JoinedVariable *variable) {
  const JoinedModule *module = variable->module;
  if (!(module->flags & MODULE_IS_COPY) || !*module->origin || variable->flags & VARIABLE_IS_MANAGED)
    return false;
  EACH_FILE(file, &loader.set)
    if (is_name_of(file->soname, module->origin))
      return false; // it imports state itself, so it has an image here
  return true;
}

// False if the library does not know the variable. If its link has dropped it, there is no home.
static bool find_offered_home(const JoinedVariable *variable, Alias **home) {
  OfferSearch search = {.variable = variable};
  dl_iterate_phdr(find_offer, &search);
  Alias alias = {.shadow = search.shadow, .variable = *variable};
  if (search.shadow && search.shadow != &search && address_of(&alias))
    *home = memcpy(CREATE(Alias), &alias, sizeof alias);
  return search.shadow;
}

// Joined images

// A plain link keeps every variable. Others drop those that no code uses, and only the runtime can tell
// which.
static Alias *home_in_image(JoinedImage *image, const JoinedVariable *variable) {
  const StoredImage *stored = ((LoadedImage *)image->loaded)->stored;
  if (!stored || stored->is_plain) return alias_in(image, variable);
  Alias *alias = variable->flags & VARIABLE_IS_STATE ? alias_in(image, variable) : NULL;
  return alias && address_of(alias) ? alias : NULL;
}

static Alias *earlier_home(const JoinedImage *image, const JoinedVariable *variable, ImageBinder *bind) {
  for (JoinedImage *earlier = LOAD(loader.set.images); earlier != image; earlier = LOAD(earlier->next)) {
    const JoinedVariable *theirs = map_get(&earlier->variables, variable_key(variable));
    const Map *its_homes = theirs && earlier->is_bound ? bind(earlier) : NULL;
    if (!theirs || (earlier->is_bound && !its_homes)) continue;
    Alias *home = its_homes ? map_get(its_homes, joined_hash(variable->name)) : NULL;
    if (home || (home = home_in_image(earlier, theirs))) return home;
  }
  return NULL;
}

const JoinedVariable *find_homes(JoinedImage *image, Map *homes, ImageBinder *bind) {
  for (size_t i = 0; i < image->module_count; i++)
    EACH_VARIABLE(variable, image->modules[i]) {
      bool is_state = variable->flags & VARIABLE_IS_STATE;
      if (is_copied_freely(variable) || map_get(homes, joined_hash(variable->name))) continue;
      Alias *home = NULL;
      if (is_imported_from_private_library(variable) && !find_offered_home(variable, &home) && is_state)
        return variable;
      if (home || (home = earlier_home(image, variable, bind)))
        map_put(homes, joined_hash(variable->name), home);
    }
  return NULL;
}
