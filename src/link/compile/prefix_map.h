// -ffile-prefix-map keeps the build's folder out of an object. nvcc hands it to the host compiler alone, so
// this file applies it to what the device tools read and write.
#pragma once
#include "link/cmdline/nvcc_line.h"

typedef struct {
  const char *from, *to;
} PrefixMap;

typedef VECTOR(PrefixMap) PrefixMaps;

PrefixMaps prefix_maps_of(const NvccLine *line);

Strings mapped_command(PrefixMaps maps, Strings argv); // the source's path goes into the module's id
const char *mapped_working_folder(PrefixMaps maps);    // a setting for cicc's environment, or NULL
void map_line_table(PrefixMaps maps, const char *ptx_file);
