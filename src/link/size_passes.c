#include "link/size_passes.h"

#include "base/file.h"
#include "base/path.h"
#include "base/scratch.h"
#include "base/text.h"
#include "device/names.h"

static uint64_t device_code_size(const InputObject *input) {
  uint64_t size = 0;
  if (!input || !input->object->elf) return 0;
  EACH(section, input->object->elf->sections)
    if (IS_ONE_OF(section->name, IMAGE_SECTION, RELOCATABLE_CODE_SECTION, SEALED_CODE_SECTION,
                  COPIES_SECTION))
      size += input->draft ? draft_section_size(input->draft, section_index(input->object->elf, section))
                           : section->bytes.size;
  return size;
}

bool has_large_device_code(const Link *link) {
  uint64_t size = device_code_size(link->device_link) + device_code_size(link->stored_image);
  EACH(input, link->plan.selection.objects) size += device_code_size(*input);
  return size >= UINT64_C(1) << 30; // the host code needs some of the 2 GiB too
}

void move_large_code_aside(Link *link) {
  if (!has_large_device_code(link) || find_item(&link->line, "T") ||
      (link->through_nvcc && has_option(&link->nvcc_line, "--host-linker-script")))
    return;
  const char *script = scratch_path("large.ld"), *const sections[] = {IMAGE_SECTION, RELOCATABLE_CODE_SECTION,
                                                                      SEALED_CODE_SECTION, COPIES_SECTION};
  Strings text = {0};
  for (size_t i = 0; i < LENGTH(sections); i++)
    PUSH(text, format("%s : { *(%s) }", sections[i], sections[i]));
  write_file(
      script,
      bytes_of_text(format(
          "SECTIONS { . = ALIGN(CONSTANT(MAXPAGESIZE)) + CONSTANT(MAXPAGESIZE); %s } INSERT AFTER .bss;\n",
          join(text, " "))));
  if (MATCHES_ONE_OF(base_name(linker_name(&link->line)), "*gold*", "*mold*") && !link->line.is_ld) {
    explain("linking with ld.bfd: this linker cannot move more than 1 GiB of device code out of the host "
            "code's way");
    PUSH(link->tail, "-fuse-ld=bfd");
  }
  explain("placing the device code after all other data, since there is more than 1 GiB of it");
  add_linker_word(&link->line, &link->tail, format("--script=%s", script));
}
