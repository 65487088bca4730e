#include "runtime/joined/optimized.h"

// The optimizer has inlined the weak definition, and knew nothing of a strong one.
static bool is_overridden(const JoinedSet *set, const JoinedImage *image, const JoinedModule *input,
                          const Map *inputs) {
  EACH_SYMBOL(symbol, input) {
    if (!(symbol->flags & SYMBOL_DEFINED) || !(symbol->flags & SYMBOL_WEAK)) continue;
    for (const JoinedSymbol *known = map_get(&set->definitions, symbol->hash);
         known && !(known->flags & SYMBOL_WEAK); known = known->next)
      if (image_holds(image, known->module) && !map_get(inputs, known->module->original->digest[0]))
        return true;
  }
  return false;
}

bool can_use_optimized(const JoinedSet *set, const JoinedFile *file) {
  const OptimizedKernels *code = file->optimized;
  if (!code || code->version != OPTIMIZED_VERSION || !file->image) return false;
  const uint64_t *digests = (const uint64_t *)(code + 1);
  Map inputs = {0};
  for (size_t i = 0; i < code->input_count; i++) map_put(&inputs, digests[2 * i], (void *)&digests[2 * i]);
  size_t unchanged = 0;
  for (size_t i = 0; i < file->image->module_count; i++) {
    const JoinedModule *module = file->image->modules[i];
    const uint64_t *digest = map_get(&inputs, module->digest[0]);
    unchanged += digest && digest[1] == module->digest[1] && module->file->has_extras &&
                 !is_overridden(set, file->image, module, &inputs);
  }
  map_clear(&inputs);
  return unchanged == code->input_count;
}

// The hashes are in ascending order.
bool has_optimized_kernel(const JoinedFile *file, uint64_t name) {
  const uint64_t *kernels = kernels_of_optimized(file->optimized);
  size_t low = 0, high = file->optimized->kernel_count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (kernels[middle] < name)
      low = middle + 1;
    else
      high = middle;
  }
  return low < file->optimized->kernel_count && kernels[low] == name;
}

uint64_t key_of_optimized(const JoinedSet *set, const JoinedImage *image) {
  uint64_t key = 0;
  EACH_FILE_OF(file, image)
    if (can_use_optimized(set, file)) key += file->optimized->digest[0];
  return key;
}
