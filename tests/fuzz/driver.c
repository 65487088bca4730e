// Runs a fuzz target on seeded mutations of sample files, with no libFuzzer: quick, and the same each time.
// Usage: NAME SEED ROUNDS SAMPLE...
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { SAMPLE_LIMIT = 1 << 22 };

static uint64_t state;

static size_t below(size_t limit) {
  state = state * 6364136223846793005 + 1442695040888963407;
  return (size_t)(state >> 33) % limit;
}

// Headers lie at the start of a file, and ELF's section table at its end.
static size_t random_place(size_t size) {
  size_t near_edge = below(size < 2048 ? size : 2048), choice = below(3);
  return choice == 0 ? near_edge : choice == 1 ? size - 1 - near_edge : below(size);
}

static size_t mutate(uint8_t *data, size_t size) {
  static const uint8_t telling[] = {0,   1,   0x7f, 0x80, 0xff, '"',  '\'', '\\',
                                    ',', '@', '=',  '-',  ' ',  '\n', '(',  '/'};
  for (size_t changes = 1 + below(6); changes-- && size;) {
    size_t at = random_place(size), from = below(size), choice = below(16);
    size_t length = below(1 + size - (at > from ? at : from)) % 32;
    if (choice == 0)
      size = at;
    else if (choice < 4)
      memmove(data + at, data + from, length);
    else
      data[at] = choice < 10 ? telling[below(sizeof telling)] : (uint8_t)below(256);
  }
  return size;
}

int main(int argc, char **argv) {
  static uint8_t sample[SAMPLE_LIMIT], changed[SAMPLE_LIMIT];
  if (argc < 4) return fputs("usage: NAME SEED ROUNDS SAMPLE...\n", stderr), 2;
  state = strtoull(argv[1], NULL, 10);
  unsigned long rounds = strtoul(argv[2], NULL, 10), runs = 0;
  for (int i = 3; i < argc; i++) {
    FILE *file = fopen(argv[i], "rb");
    if (!file) return perror(argv[i]), 2;
    size_t sample_size = fread(sample, 1, sizeof sample, file);
    fclose(file);
    for (unsigned long round = 0; round < rounds; round++, runs++) {
      memcpy(changed, sample, sample_size);
      size_t size = round ? mutate(changed, sample_size) : sample_size;
      uint8_t *exact = malloc(size + !size); // of just this size, so that the sanitizer sees an overrun
      LLVMFuzzerTestOneInput(memcpy(exact, changed, size), size);
      free(exact);
    }
  }
  printf("%lu inputs\n", runs);
  return 0;
}
