// The stub is the host code of a device-link object: the registrars, and the wrapper of each image. It is
// generated C over runtime/registration.h. It is compiled with an empty image section, so that the compile
// can run beside nvlink, and the images are put in afterwards.
#pragma once
#include "link/nvidia/recipe.h"
#include "link/plan/plan.h"

// A new device-link object, while the device stage is still adding to it.
typedef struct {
  const Object *object; // as the compiler wrote it
  ElfDraft *draft;
} DeviceLinkObject;

// An image as nvlink made it.
typedef struct {
  const Image *image;
  Strings ids;          // the modules that nvlink listed; until it has run, those that it should list
  VECTOR(Bytes) pieces; // of the fat binary
} LinkedImage;

typedef VECTOR(LinkedImage) LinkedImages;

// Whether the link needs a stub of cudasep's own. nvcc's link.stub can only register one image, all of whose
// modules call their registrars.
bool is_beyond_nvcc(const Plan *plan);
const char *listing_of(Strings ids); // as nvlink writes it

const char *private_stub_source(const Plan *plan, LinkedImages images, bool offers_variables);

// Compiles such a source as nvcc would its own stub. Among the words is a file with this base name.
#define STUB_SOURCE "cudasep-stub.c"
Strings runtime_compile_command(const Recipe *recipe, const char *protection, const char *source_text,
                                const char *object);

// A device-link object in a temporary file, with a draft ready.
DeviceLinkObject *open_device_link(const char *path);

// The stub's wrappers must be in the order of `images`, and all point to the start of its image section.
// False if the stub is not as expected.
bool embed_images(DeviceLinkObject *stub, LinkedImages images);

// Marks the offered variables that nvlink has dropped, so that nobody asks the CUDA runtime for them in vain.
void withdraw_dropped_offers(DeviceLinkObject *stub, LinkedImages images);

const char *c_string(const char *text); // as a literal

// Pieces of a generated stub's source.
const char *included_bytes(const char *section, const char *label, size_t alignment,
                           Bytes contents); // and LABEL_end
void define_copies(const Plan *plan, Strings *source);
const char *wrapper_expression(const Plan *plan, Strings *source, const char *id); // may add a declaration
// The registrar of each of `ids` runs `statement`, which sees `callback`, `module` and the id's `number`.
const char *registrars_source(const Plan *plan, Strings ids, const char *statement);
// Defines `names_of_lists`, for next_pointer_list() of runtime/joined/record.h.
const char *names_of_pointer_lists(Modules modules);
// The array `wrappers`, over the empty image section. The lists `fatbins0` and so on come before it.
const char *image_wrappers_source(size_t count);
