// What the leader prints when the kernels of an image cannot run: the files, the cause and the cure.
#pragma once
#include "runtime/bound/bound_code.h"

#define OPEN_THEM_EARLIER "open these files before the CUDA driver starts, or make them a group"

// Each returns false.
CARRIED bool explain_failure(const JoinedImage *image, const char *cause, const char *subject,
                             const char *cure);
CARRIED bool explain_failed_link(const JoinedImage *image, const char *log);
CARRIED bool explain_obstacle(const JoinedImage *image, const BoundCode *code);

CARRIED char *refusal_for(const JoinedImage *image); // see BoundCodeRequest
CARRIED char *sentence_for(const JoinedFile *file);  // about its verdict; NULL if it joins
