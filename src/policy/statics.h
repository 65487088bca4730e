// Which static variables of inline functions guard or hold device state.
#pragma once
#include "base/table.h"
#include "device/object.h"

// What the reach graph has found out.
typedef struct {
  const Table *defined;               // names of all global symbols defined in the link
  const Table *reaching;              // those that reach the device
  const Table *in_device_initializer; // guards whose one-time initializer reaches the device
  const Table *beside_upload;         // statics named by code that also copies to a device variable
  Strings reaching_lambdas;           // names of reaching functions that involve a lambda
} StaticEvidence;

bool static_holds_device_state(const Symbol *symbol, const StaticEvidence *evidence);
