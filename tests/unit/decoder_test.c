// Reads objdump's listing, as lines of "BYTES<tab>INSTRUCTION", and has the decoder measure each instruction.
// Prints how many it compared.
#include "check.h"
#include "format/instruction.h"
#include <stdlib.h>

enum { FWAIT = 0x9b };

int main(void) {
  size_t compared = 0;
  for (char line[1024]; fgets(line, sizeof line, stdin);) {
    unsigned char code[32];
    memset(code, 0xcc, sizeof code); // the next instruction's bytes must not matter
    size_t size = 0;
    for (const char *at = line; *at != ' ' && *at != '\t' && size < 15; at += 3)
      code[size++] = (unsigned char)strtoul(at, NULL, 16);
    // objdump shows a wait and the instruction after it as one.
    if (strstr(line, "(bad)") || strstr(line, ".byte") || code[0] == FWAIT) continue;
    Instruction it;
    x86_64_processor.decode(bytes_of(code, sizeof code), 0, &it);
    size_t decoded = it.size;
    if (decoded != size) CHECK_TEXT(format("%zu bytes in %s", decoded, line), format("%zu", size));
    compared++;
  }
  printf("%zu\n", compared);
  return failures > 0;
}
