// Device code does not say which of its variables were declared const. The host's shadows do: theirs lie in
// read-only data.
#pragma once
#include "device/object.h"

// For a device variable of an object or of a shared library, stripped or not. One that the host code may
// upload to does not count.
bool is_declared_const(const Object *object, const char *variable);
