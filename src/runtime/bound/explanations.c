#include "runtime/bound/explanations.h"

#include "runtime/joined/loader.h"
#include <stdio.h>
#include <string.h>

#define ADD_PTX "compile it with PTX (-gencode arch=compute_NN,code=compute_NN)"

static void append_files(GrowingText *text, const JoinedImage *image) {
  const char *separator = "";
  EACH_FILE(file, &loader.set) {
    bool takes_part = file->image == image;
    for (size_t i = 0; i < image->module_count; i++) takes_part |= image->modules[i]->file == file;
    if (!takes_part) continue;
    append_format(text, "%s%s", separator, file->name);
    separator = " and ";
  }
}

bool explain_failure(const JoinedImage *image, const char *cause, const char *subject, const char *cure) {
  GrowingText text = {0};
  append_format(&text, "cudasep: the device code of ");
  append_files(&text, image);
  append_format(&text, " cannot be joined, so the kernels that need all of it cannot run: %s", cause);
  for (const char *at = subject; *at; at++) append_bytes(&text, *at == '\n' ? " " : at, 1);
  fprintf(stderr, "%s; %s\n", text.data, cure);
  carried_free(text.data);
  return false;
}

bool explain_failed_link(const JoinedImage *image, const char *log) {
  const char *cure = "`cudasep check --gpu native` on these files names the cure";
  if (strstr(log, "regcount"))
    cure = "compile the function with -maxrregcount no higher than the kernel's limit, or loosen its "
           "__launch_bounds__";
  else if (strstr(log, "constant data"))
    cure = "make some of the __constant__ variables __device__ ones";
  else if (strstr(log, "newer than") || strstr(log, "version"))
    cure = "update the driver, or link the last of these files through cudasep with --cudasep-store-image "
           "and load them together";
  return explain_failure(image, "the driver's linker says: ", log, cure);
}

bool explain_obstacle(const JoinedImage *image, const BoundCode *code) {
  const JoinedModule *module = code->culprit;
  GrowingText cause = {0};
  append_format(
      &cause, "%s, in %s, %s", module->source, *module->origin ? module->origin : module->file->name,
      code->obstacle == CONSTANT_WITHOUT_PTX ? "has no PTX for this GPU, and needs that to read the constant "
      : code->obstacle == POINTERS_WITHOUT_PTX
          ? "has no PTX for this GPU, and needs that to share pointers to device functions"
          : "does not tell a later library the address of its function ");
  explain_failure(image, cause.data, code->subject.size ? code->subject.data : "",
                  code->obstacle == POINTER_IS_NOT_LISTED ? "link it again with this release of cudasep"
                                                          : ADD_PTX);
  carried_free(cause.data);
  return false;
}

char *refusal_for(const JoinedImage *image) {
  GrowingText text = {0};
  append_format(&text, "cudasep: of ");
  append_files(&text, image);
  append_format(&text,
                ", a kernel of an earlier file has called a function of a later one that uses __shared__ "
                "memory or launches kernels, which it cannot do; " OPEN_THEM_EARLIER);
  return text.data;
}

char *sentence_for(const JoinedFile *file) {
  GrowingText text = {0};
  if (file->verdict == LACKS_SYMBOL)
    append_format(
        &text,
        "cudasep: %s needs the device symbol %s, which no joined library has, so its kernels cannot "
        "run; link it to the library that defines it, and build that with CUDASEP_ROLE=joined\n",
        file->name, file->subject);
  if (file->verdict == CLASHES)
    append_format(&text,
                  "cudasep: %s and %s both define %s in device code, so the kernels of the first cannot "
                  "run; keep one definition, or build one of them with CUDASEP_ROLE=private\n",
                  file->name, file->other->name, file->subject);
  if (file->verdict == COMES_LATE)
    append_format(
        &text,
        "cudasep: %s shares device state (%s) with %s, which is in use and cannot take it in, so its kernels "
        "cannot run; link both with this release of cudasep, or open it before the first launch\n",
        file->name, file->subject, file->other->name);
  if (file->verdict == IMPORT_IS_STALE)
    append_format(&text,
                  "cudasep: %s has a copy of %s, which its library no longer has in that form, so its "
                  "kernels cannot run; link it again\n",
                  file->name, file->subject);
  return text.data;
}
