// An nvcc command line, with its files of options and the NVCC_*_FLAGS variables read in.
#pragma once
#include "link/cmdline/nvcc_options.h"

typedef enum {
  ARGUMENT_OPTION,      // nvcc's, known or not
  ARGUMENT_HOST_FLAG,   // a host compiler's, which nvcc does not take: -fPIC
  ARGUMENT_LINKER_FLAG, // a host link's, which nvcc does not take: -Wl,-z,defs
  ARGUMENT_SOURCE,

  ARGUMENT_FILE, // anything else for the linkers
} ArgumentKind;

typedef struct {
  ArgumentKind kind;
  const NvccOption *option; // NULL unless known
  const char *value;        // the option's value, or the file's name
  Strings words;            // as written
} Argument;

typedef struct {
  VECTOR(const Argument) arguments;
} NvccLine;

NvccLine read_nvcc_line(Strings words);

bool has_option(const NvccLine *line, const char *name);
bool has_property(const NvccLine *line, unsigned property);
const char *option_value(const NvccLine *line, const char *name); // the last one, or NULL
bool option_is(const NvccLine *line, const char *name, const char *value);
Strings option_values(const NvccLine *line, const char *name); // of each use
Strings forwarded_by(const NvccLine *line, const char *name);  // the forwarded_words() of each use
bool keeps_files(const NvccLine *line);                        // --keep
size_t thread_limit(const NvccLine *line);                     // 0 for none
NvccLine without_option(const NvccLine *line, const char *name);
bool needs_nvcc_itself(const NvccLine *line); // cudasep is not to run its steps
Strings files_of_kind(const NvccLine *line, ArgumentKind kind);

bool is_device_file(const char *source); // a cubin, fat binary or PTX: nvcc wraps it in an object
bool is_cuda_source(const NvccLine *line, const char *source);
bool compiles_relocatable(const NvccLine *line);
bool asks_for_lto(const NvccLine *line); // -dlto or -lto
const char *output_path(const NvccLine *line, const char *by_default);

const char *kept_path(const NvccLine *line, const char *name); // where --keep puts that file; NULL without it

// The options for a command that cudasep runs: all but the interpreted ones and those with a property in
// `without`.
Strings nvcc_flags(const NvccLine *line, unsigned without);

// What the line gives the host compiler, as options for nvcc, without what is for a link alone.
Strings host_compile_flags(const NvccLine *line);

// The options that affect the device image. None of them names a program to run, so it is safe to store them
// in an object and to use them in a later link.
Strings device_code_flags(const NvccLine *line, unsigned without);
NvccLine without_device_code_flags(const NvccLine *line);             // also without --keep, -v and the like
NvccLine with_device_code_flags(const NvccLine *line, Strings flags); // ignores any other kind of flag

// The words that an -Xcompiler or -Xlinker value becomes on the host tool's command line.
Strings forwarded_words(const char *value);
