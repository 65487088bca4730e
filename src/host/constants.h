// Device code does not say which of its variables were declared const. The host's shadows do: theirs lie in
// read-only data.
#pragma once
#include "device/object.h"

// Whether the device variable was declared const, and the host code does not upload to it all the same.
// `object` may be a shared library, stripped or not.
bool is_declared_const(const Object *object, const char *variable);
