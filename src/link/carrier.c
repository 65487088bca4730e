#include "link/carrier.h"

#include "link/nvidia/recipe.h"

static Command compiler_for_pieces(const void *context) {
  const LinkInputs *in = context;
  if (!in->request.through_nvcc) return compiler_of_link(in);
  // An nvcc line names its host compiler only to nvcc.
  const Recipe *recipe = recipe_for(in->request.toolkit, device_link_flags(&in->request.nvcc_line));
  Command command = compiler_of_link(in);
  if (recipe->understood) command.argv.items[0] = recipe->stub.items[0];
  return command;
}

Carrier carrier_for(const LinkInputs *in, ElfDraft *draft, Digest key) {
  return (Carrier){draft, in->files->machine, format("%08" PRIx32, (uint32_t)key.low), compiler_for_pieces,
                   in};
}
