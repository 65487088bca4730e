// What a private library carries so that uploads follow (policy/following.h). The copies of one device
// variable in sibling libraries form a family. Files from different releases of cudasep meet through these
// structures, so a change to one needs a new name for the anchors.
#pragma once
#include <stddef.h>
#include <stdint.h>

typedef enum { UPLOAD_NOW, UPLOAD_NOW_PER_THREAD, UPLOAD_IN_STREAM, UPLOAD_IN_STREAM_PER_THREAD } UploadKind;

typedef struct {
  UploadKind kind;
  const void *source;
  size_t size, offset;
  int direction;
  void *stream;
} Upload;

// A file's own CUDA runtime, which alone knows its shadows. Each function returns a CUDA error.
typedef struct {
  int (*locate)(void **address, const void *shadow);
  int (*upload)(const void *shadow, const Upload *upload);
} Runtime;

typedef struct {
  struct Copy *first;
  unsigned visitors; // threads that are going through the list
  uint64_t uploads;  // so far
} Family;

// In such a hash: nothing in the file calls the function, and it surely uploads the variable.
enum { SURE_SETTER = 1 };

// One file's copy of a variable.
typedef struct Copy {
  const char *name, *anchor_name;
  Family **anchor; // an exported symbol, so that the loader's scopes decide who is a sibling
  int follows;
  int crosses_scopes;     // its flag does, so its family is looked for in every file
  int is_hidden;          // its module is
  const uint64_t *namers; // hashes of the names of the file's functions that lead to it, and then 0
  const Runtime *runtime;
  const void *shadow;
  size_t size;
  uint64_t own_devices, uploaded_devices; // a bit for each
  uint64_t latest_upload;
  Family *family;
  struct Copy *next_sibling, *next_in_file;
} Copy;

// The generated part defines this list, which ends with a copy that has no name.
#ifndef COPIES
#define COPIES cudasep_copies
#endif
extern Copy COPIES[] __attribute__((visibility("hidden")));
