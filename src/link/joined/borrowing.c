#include "link/joined/borrowing.h"

#include "device/names.h"
#include "link/joined/spans.h"

bool is_shared_with_optimized(const char *variable) {
  return !is_fixed_device_data(variable) || strstr(variable, "_ZTV");
}

bool is_borrowed(const PtxItem *item) {
  return item->is_definition && (item->is_pointed_to || (is_ptx_variable(item) &&
                                                         is_shared_with_optimized(text_of_span(item->name))));
}
