#include "link/link.h"

#include "base/path.h"
#include "base/text.h"

RuntimeKind runtime_of_link(const Link *link) {
  EACH(operand, link->inputs->operands) {
    if (MATCHES_ONE_OF(base_name(operand->file->path), "libcudart.so*")) return RUNTIME_SHARED;
    if (MATCHES_ONE_OF(base_name(operand->file->path), "libcudart_static*.a")) return RUNTIME_STATIC;
  }
  const char *choice = link->through_nvcc ? option_value(&link->nvcc_line, "--cudart") : NULL;
  if (choice && same(choice, "shared")) return RUNTIME_SHARED;
  bool nvcc_adds_it = link->through_nvcc && link->product == PRODUCT_LINKED_FILE;
  return nvcc_adds_it && (!choice || same(choice, "static")) ? RUNTIME_STATIC : RUNTIME_NONE;
}
