#include "link/plan/hub.h"

// A build system may compile one source once for each member, so an object goes by its module.
static const char *identity_of(const InputFile *file) {
  Modules modules = file->archive ? (Modules){0} : file->objects[0]->object->modules;
  return modules.count ? modules.items[0]->id : file->path;
}

// An archive goes after all that may need it, so of its appearances the last counts.
static void move_to_end(InputFiles *files, InputFile *file) {
  size_t kept = 0;
  EACH(other, *files)
    if (*other != file) files->items[kept++] = *other;
  files->count = kept;
  PUSH(*files, file);
}

InputFiles common_files(MemberFiles members) {
  Table first_holders = {0}, moved = {0};
  InputFiles objects = {0}, archives = {0};
  EACH(member, members)
    EACH(file, *member) {
      const char *identity = identity_of(*file);
      table_add(&first_holders, identity, member);
      if (table_get(&first_holders, identity) == member) continue;
      if ((*file)->archive)
        move_to_end(&archives, *file);
      else if (table_add(&moved, identity, NULL))
        PUSH(objects, *file);
    }
  EACH(archive, archives) PUSH(objects, *archive);
  return objects;
}
