// Shows the files that are loaded in this process to runtime/private/rivals.h.
#pragma once
#include "runtime/loaded_files.h"
#include "runtime/private/rivals.h"

// The record is found through an ELF note (runtime/marks.h). It has a signature of its own, because joined
// libraries of earlier releases warn of any note of cudasep's that they do not know.
#define RIVALS_SIGNATURE "cudariv"

typedef struct {
  Referee referee;
  LoadedFile *files;
  size_t room;
  unsigned long long loads, unloads; // the loader's counts when `files` was filled
} ProcessView;

CARRIED void update_view(ProcessView *view);
CARRIED void close_view(ProcessView *view);

// Each gives the file's number, or `file_count` for none.
CARRIED size_t file_with_address(const ProcessView *view, uintptr_t address);
CARRIED size_t file_with_thread_data(ProcessView *view, uintptr_t address); // of this thread

// The addresses from the file's first segment to the end of its last.
CARRIED Span extent_of(const LoadedFile *file);
