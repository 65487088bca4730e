#include "host/constants.h"

#include "base/memory.h"
#include "host/entities.h"
#include "host/linked_code.h"
#include "host/object_code.h"

bool is_declared_const(Object *object, const char *variable) {
  if (!object->constants) {
    object->constants = NEW(Table);
    const HostCode *host = is_shared_library(object) ? read_linked_code(read_binary(object->elf))
                                                     : read_object_code((Objects){&object, 1, 0});
    Entities entities = host ? find_entities(host, &(Addresses){0}) : (Entities){0};
    EACH(entity, entities)
      if (entity->constant) table_add(object->constants, entity->name, NULL);
  }
  return table_has(object->constants, variable);
}
