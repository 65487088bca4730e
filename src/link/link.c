#include "link/link.h"

#include "base/path.h"
#include "base/text.h"
#include "policy/binding_record.h"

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

bool has_cuda_libraries(const Link *link) {
  EACH(library, link->plan.selection.libraries)
    if (section_named((*library)->object->elf, MODULE_ID_SECTION) ||
        section_named((*library)->object->elf, BINDINGS_SECTION))
      return true;
  return false;
}

const char *output_name(const Link *link) {
  const Item *soname = find_item(&link->line, "soname");
  return soname && soname->value ? soname->value : base_name(link->output);
}
