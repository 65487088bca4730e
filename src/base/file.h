// Reads and writes whole files. Every function fails with the file's name and the cause.
#pragma once
#include "base/base.h"
#include "base/pages.h"

// Maps a regular file, or reads a small one. Writes to the mapping never reach the file.
Bytes map_file(const char *path);
Bytes borrow_file(const char *path); // the same, until return_file()
void return_file(Bytes bytes);

// Text with its byte-order mark taken off. Reads pipes too. Refuses more than 64 MiB, and binary data.
char *read_text(const char *path);

char *file_text(const char *path); // of a file that a tool wrote, as it is

int create_file(const char *path);
void write_file(const char *path, Bytes bytes);
void overwrite_file(const char *path, uint64_t offset, Bytes bytes); // a piece of it, in place
_Noreturn void fail_to_write(const char *path);                      // for the current errno
