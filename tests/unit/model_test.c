// Names, architectures, and the table under everything.
#include "base/file.h"
#include "base/table.h"
#include "check.h"
#include "device/arch.h"
#include "device/names.h"

static void names(void) {
  CHECK_TEXT(registrar_id("lib__cudaRegisterLinkedBinary_1a_4_a_cu_f"), "_1a_4_a_cu_f");
  CHECK(!registrar_id("_ZL26__cudaRegisterLinkedBinaryPK"));
  CHECK_TEXT(module_source("_1a_9_common_cu__Z1fv"), "common_cu");
  CHECK_TEXT(module_source("_1a_99_x"), "_1a_99_x");
  CHECK(is_runtime_call("cudaFree") && is_runtime_call("__cudaLaunchKernel") && !is_runtime_call("cudasep"));
  CHECK(is_allocator("_ZdlPvm") && is_allocator("free") && !is_allocator("_ZN4PoolnwEm"));
}

static bool runs(CodeKind kind, const char *built, unsigned gpu) {
  Code code = {.kind = kind};
  return parse_arch(built, &code.arch) && code_runs_on(&code, gpu);
}

static void architectures(void) {
  CHECK(runs(CODE_CUBIN, "sm_80", 89) && !runs(CODE_CUBIN, "sm_86", 80) && !runs(CODE_CUBIN, "sm_80", 90));
  CHECK(runs(CODE_PTX, "compute_80", 120) && !runs(CODE_PTX, "compute_80", 75));
  CHECK(runs(CODE_PTX, "90a", 90) && !runs(CODE_PTX, "100a", 103));
  CHECK(runs(CODE_PTX, "100f", 103) && !runs(CODE_PTX, "100f", 120));
  CHECK(!runs(CODE_PTX, "sm_90x", 90) && !runs(CODE_PTX, "native", 90));
}

static void table_keeps_order_and_first_values(void) {
  Table table = {0};
  for (int round = 0; round < 2; round++)
    for (int i = 0; i < 1000; i++)
      CHECK(table_add(&table, format("%d", i), format("%d.%d", round, i)) == !round);
  CHECK_TEXT(table_get(&table, "777"), "0.777");
  CHECK_TEXT(table.entries.items[500].key, "500");
  CHECK(!table_has(&table, "1000"));
}

// Pages of the heap would read as zeros afterwards. Those of a mapped file are read again.
static void only_a_mapped_file_gives_its_pages_back(void) {
  enum { SIZE = 1 << 22 };
  unsigned char *heap = memset(allocate(SIZE, 1), 7, SIZE);
  write_file("pages", bytes_of(heap, SIZE));
  Bytes mapped = map_file("pages");
  ((unsigned char *)mapped.data)[SIZE / 2] = 9;
  inputs_stay_unchanged = true;
  forget_pages(bytes_of(heap, SIZE));
  forget_pages(mapped);
  inputs_stay_unchanged = false;
  CHECK(heap[SIZE / 2] == 7 && mapped.data[SIZE / 2] == 7);
}

int main(void) {
  only_a_mapped_file_gives_its_pages_back();
  names();
  architectures();
  table_keeps_order_and_first_values();
  return failures > 0;
}
