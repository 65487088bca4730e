// The device code in a file, as a list of units. A unit is one fat binary: a module, an image that a device
// link made, or the code of a source that was compiled without -dc.
#pragma once
#include "device/object.h"

enum { WRAPPER_MAGIC = 0x466243b1, IMAGE_WRAPPER_VERSION = 2 };
enum { UNPACKING_LIMIT = 16 << 20 }; // check unpacks nothing larger

typedef VECTOR(Unit) Units;

typedef struct {
  Units units;
  Strings linked; // the ids of the modules that its device links wait for
} DeviceCode;

// In a linked file, an image is reported as UNIT_WHOLE. Only the wrappers tell the two apart, and reading
// those takes the file's relocations.
DeviceCode read_device_code(const ElfFile *file);
Units units_in_fatbins(const char *file, Bytes whole, Bytes fatbins);

Unit offloaded_unit(const ElfFile *object); // of clang's offload driver; with no fat binary if there is none

// The offsets, in the wrappers' section, of those that stand for an image.
typedef VECTOR(size_t) Offsets;
Offsets image_wrappers(const Section *wrappers);

// The symbols of one architecture's code, if any unpacks to at most `limit` bytes.
bool read_unit_symbols(const Unit *unit, uint64_t limit, DeviceSymbols *symbols);
bool is_users_symbol(const DeviceSymbol *symbol); // a kernel or variable, and not the toolchain's
bool holds_nothing(const Unit *unit);             // it surely has no kernel and no variable
