// A sealed archive carries its own device link, under names that no other archive has.
#pragma once
#include "link/device_link.h"

void write_sealed_archive(Plan *plan, const DeviceLink *link, const char *path);
