// Which joined files share an image, and the map under that.
#include "base/memory.h"
#include "check.h"
#include "runtime/joined/set.h"

enum {
  VARIABLE =
      SYMBOL_DEFINED | SYMBOL_IS_STATE | SYMBOL_MAY_REACH_STATE | SYMBOL_HAS_HOST_SIDE | SYMBOL_IS_VARIABLE,
  NEEDED = 0
};

// A file of one module, which defines or needs one symbol.
static JoinedFile *add_file(JoinedSet *set, const char *name, unsigned flags, const char *symbol) {
  JoinedFile *file = NEW(JoinedFile);
  JoinedModule *module = NEW(JoinedModule);
  uint64_t hash = bytes_hash(bytes_of_text(name));
  *file = (JoinedFile){
      .name = name, .soname = name, .group = "", .has_details = true, .modules = module, .module_count = 1};
  *module = (JoinedModule){.file = file,
                           .id = name,
                           .source = name,
                           .origin = "",
                           .bytes_hash = hash,
                           .code_hash = hash,
                           .identity = {hash, hash},
                           .flags = flags ? MODULE_HAS_STATE : 0,
                           .symbols = NEW(JoinedSymbol),
                           .symbol_count = 1};
  *module->symbols = (JoinedSymbol){
      .flags = flags, .hash = bytes_hash(bytes_of_text(symbol)), .name = symbol, .module = module};
  file->flags = module->flags;
  add_joined_file(set, file);
  return file;
}

static void tied_files_share_and_strangers_do_not(void) {
  JoinedSet set = {0};
  JoinedFile *core = add_file(&set, "core", VARIABLE, "count"),
             *user = add_file(&set, "user", NEEDED, "count");
  JoinedFile *stranger = add_file(&set, "stranger", VARIABLE, "other");
  JoinedFile *lacking = add_file(&set, "lacking", NEEDED, "nowhere");
  place_files(&set, true);
  CHECK(core->image && core->image == user->image && !core->image->is_bound);
  CHECK(stranger->image && stranger->image != core->image);
  CHECK(!lacking->image && lacking->verdict == LACKS_SYMBOL);
  CHECK_TEXT(lacking->subject, "nowhere");
}

static void a_late_file_leaves_the_image_in_use(void) {
  JoinedSet set = {0};
  JoinedFile *core = add_file(&set, "core", VARIABLE, "count");
  place_files(&set, true);
  const JoinedImage *in_use = core->image;
  JoinedFile *late = add_file(&set, "late", NEEDED, "count");
  place_files(&set, false);
  CHECK(core->image == in_use && !set.dissolved.count);
  CHECK(late->image && late->image->is_bound);
}

static void an_early_file_replaces_only_the_image_that_it_is_tied_to(void) {
  JoinedSet set = {0};
  JoinedFile *first = add_file(&set, "first", VARIABLE, "one"),
             *core = add_file(&set, "core", VARIABLE, "count");
  CHECK(place_files(&set, true) == first->image && !place_files(&set, true));
  const JoinedImage *kept = first->image, *replaced = core->image;
  JoinedFile *user = add_file(&set, "user", NEEDED, "count");
  const JoinedImage *made = place_files(&set, true);
  CHECK(made == core->image && made == user->image && made->files.count == 2 && !made->next);
  CHECK(set.dissolved.count == 1 && set.dissolved.items[0] == replaced);
  CHECK(first->image == kept && set.images == kept && kept->next == made);
}

static void a_file_waits_for_its_symbol_while_others_come(void) {
  JoinedSet set = {0};
  JoinedFile *user = add_file(&set, "user", NEEDED, "count");
  CHECK(!place_files(&set, false));
  JoinedFile *stranger = add_file(&set, "stranger", VARIABLE, "other");
  CHECK(place_files(&set, false) == stranger->image && set.first_waiting == user);
  JoinedFile *core = add_file(&set, "core", VARIABLE, "count");
  CHECK(place_files(&set, false) == core->image);
  CHECK(user->image == core->image && user->verdict == JOINS && !set.first_waiting);
}

static void the_map_keeps_its_values_as_it_grows(void) {
  static char values[1000];
  Map map = {0};
  for (uint64_t i = 0; i < LENGTH(values); i++) map_put(&map, (i + 1) << 32, &values[i]);
  for (uint64_t i = 0; i < LENGTH(values); i++) CHECK(map_get(&map, (i + 1) << 32) == &values[i]);
  CHECK(!map_get(&map, 7));
}

int main(void) {
  tied_files_share_and_strangers_do_not();
  a_late_file_leaves_the_image_in_use();
  an_early_file_replaces_only_the_image_that_it_is_tied_to();
  a_file_waits_for_its_symbol_while_others_come();
  the_map_keeps_its_values_as_it_grows();
  return failures > 0;
}
