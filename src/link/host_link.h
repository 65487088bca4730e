// A link that is seen whole: plans it, adds the device link, binds, links, and checks the result.
#pragma once
#include "link/device_link.h"

typedef struct {
  Strings driver, words; // the host link's command
  const char *output;
  const NvccLine *nvcc_line; // for the device link
  bool through_nvcc;         // the line was nvcc's: nvcc runs the host compiler, and adds its libraries
  bool adds_device_link;
} HostLink;

// A first look at a link, which changes nothing and runs no link.
typedef struct {
  HostLine line;
  Plan plan;
  Strings group_holders; // libraries that hold modules which this member would otherwise have
} Survey;

Survey *survey_link(const HostLink *link);

// Returns once the output is in place; exits as the linker did otherwise.
void run_host_link(const HostLink *link, Survey *survey);

// For a link that needs no change. Both ways warn of faults among the libraries on the line.
_Noreturn void run_unchanged(Strings command, const Survey *survey, const char *output);

void refuse_to_overwrite_input(const Inputs *inputs, const char *output);
