#include "policy/statics.h"

#include "base/text.h"
#include "device/names.h"
#include <string.h>

// A scope reads FUNCTION "E" VARIABLE, and FUNCTION has E's of its own, so each is tried.
static const char *find_owner(const char *scope, const Table *defined) {
  for (const char *end = strchr(scope, 'E'); end; end = strchr(end + 1, 'E')) {
    const char *function = copy_text(scope, (size_t)(end - scope));
    const char *cpp_name = format("_Z%s", function), *c_name = function + strspn(function, "0123456789");
    // Every variant of a constructor shares the statics of a variant 4, which is never emitted.
    const char *candidates[] = {cpp_name, replace_all(cpp_name, "C4E", "C2E"), c_name};
    for (size_t i = 0; i < LENGTH(candidates); i++)
      if (table_has(defined, candidates[i])) return candidates[i];
  }
  return NULL;
}

static bool owner_has_reaching_lambda(const char *scope, Strings lambdas) {
  const char *end = strrchr(scope, 'E');
  const char *lambda = end ? format("Z%.*sEUl", (int)(end - scope), scope) : NULL;
  EACH(name, lambdas)
    if (lambda && strstr(*name, lambda)) return true;
  return false;
}

bool static_holds_device_state(const Symbol *symbol, const StaticEvidence *evidence) {
  const char *scope = local_static_scope(symbol->name), *owner = find_owner(scope, evidence->defined);
  if (owner) return table_has(evidence->reaching, owner);
  // The function was inlined everywhere. Three idioms for "upload once" can still be told from a singleton:
  // an initializer, a bool flag, and std::call_once.
  return table_has(evidence->in_device_initializer, format("_ZGVZ%s", scope)) ||
         (symbol->size == sizeof(bool) && table_has(evidence->beside_upload, symbol->name)) ||
         (symbol->size == sizeof(int) && owner_has_reaching_lambda(scope, evidence->reaching_lambdas));
}
