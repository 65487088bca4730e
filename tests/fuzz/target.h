// Makes a fuzz target of a function. A refusal is a right answer; only a crash or a hang is a finding.
#pragma once
#include "base/bytes.h"
#include "base/memory.h"
#include "base/message.h"

static void try_input(Bytes input);

static void try_bytes(void *input) { try_input(*(Bytes *)input); }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) { // NOLINT(misc-definitions-in-headers)
  failure_of(try_bytes, &(Bytes){data, size});
  release_memory();
  return 0;
}
