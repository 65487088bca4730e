#include "host/constants.h"

#include "host/call_graph.h"

// Whether the file may write any device variable. A file that imports no runtime function has a static
// runtime, whose calls are not visible here, so it may.
static bool uploads_anything(const HostCode *host) {
  return ANY_REF(symbol, host->symbols,
                 is_runtime_call(symbol->name) &&
                     MATCHES_ONE_OF(symbol->name, "*ToSymbol*", "cudaGetSymbolAddress")) ||
         !ANY_REF(symbol, host->symbols, !symbol->defined && is_runtime_call(symbol->name));
}

// cudaMemcpyToSymbol takes a const variable as readily as any other.
static bool may_be_uploaded(CallGraph *graph, const Entity *entity) {
  finish_call_graph(graph);
  EACH(user, users_of(graph, entity->address)) {
    bool registers = ANY_REF(other, graph->entities, other->registered_in == user);
    if (!registers) return true;
  }
  return false;
}

static void add_constants(Table *constants, CallGraph *graph) {
  EACH_REF(entity, graph->entities)
    if (entity->constant && !(uploads_anything(graph->host) && may_be_uploaded(graph, entity)))
      table_add(constants, entity->name, NULL);
}

bool is_declared_const(const Object *object, const char *variable) {
  if (!object->constants) {
    REMEMBERED(Table *, object->constants) = NEW(Table);
    const HostCode *host = is_shared_library(object) ? read_linked_code(read_binary(object->elf))
                                                     : read_object_code((Objects){&object, 1, 0});
    if (host) add_constants(object->constants, start_call_graph(host));
  }
  return table_has(object->constants, variable);
}
