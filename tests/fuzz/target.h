// Makes a fuzz target of a function. A refusal is a right answer; only a crash or a hang is a finding.
#pragma once
#include "base/bytes.h"
#include "base/memory.h"
#include "base/message.h"
#include <setjmp.h>

static void try_input(Bytes input);

static jmp_buf refused;

static void on_refusal(const char *error) {
  (void)error;
  longjmp(refused, 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) { // NOLINT(misc-definitions-in-headers)
  on_failure = on_refusal;
  if (!setjmp(refused)) try_input(bytes_of(data, size));
  release_memory();
  return 0;
}
