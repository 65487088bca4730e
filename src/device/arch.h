// Which device code serves which GPU architecture, by NVIDIA's compatibility rules. Machine code (a cubin)
// runs within one major version. PTX is compiled by the driver, for its own architecture and later ones.
#pragma once
#include "format/fatbin.h"

// Reads "sm_90a", "compute_90" or "90"; false for anything else.
bool parse_arch(const char *text, Arch *arch);

// What nvidia-smi says of this machine's GPUs, such as "90" for each. It is asked once.
Strings local_gpus(void);

// Whether the code is a cubin, PTX or LTO code. Any other form is assumed to suit every GPU, and is left to
// NVIDIA's tools to judge.
bool is_known_form(const Code *code);

// Whether a GPU of that architecture (90 for sm_90) runs the cubin, or can compile the PTX.
bool code_runs_on(const Code *code, unsigned gpu);

// Whether nvlink can use the code when it links for `target`.
bool code_links_for(const Code *code, Arch target);

bool any_links_for(Codes codes, Arch target);

const char *describe_codes(Codes codes); // "sm_80, compute_80", each once
