// Registers the set's images with the CUDA runtime, and has each file's modules register their kernels and
// variables with them. The caller holds the lock of runtime/joined/loader.h, unless a function says
// otherwise.
#pragma once
#include "runtime/joined/loader.h"

CARRIED void find_registrars(void); // once, and without the lock

// A bound image registers nothing yet. Its files only tell their kernels and variables.
CARRIED void register_image(JoinedImage *image);
CARRIED void unregister_image(JoinedImage *image);

CARRIED bool has_new_callback(const KnownFile *known, size_t module); // one that has yet to run

// For modules that have called in after their image registered. With `may_replace` the image is made anew.
CARRIED void register_latecomers(KnownFile *known, bool may_replace);

// For a bound image, whose caller does not hold the lock.
CARRIED Alias *register_alias(JoinedImage *image, void **handle, const JoinedVariable *variable);
CARRIED void ensure_alias(JoinedImage *image, void **handle,
                          const JoinedVariable *variable); // unless it is foreign
CARRIED void register_bound_entities(JoinedImage *image, void **handle, const Map *homes);
CARRIED void register_kernel(void **handle, void *stub, const char *name);
