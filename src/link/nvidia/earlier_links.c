#include "link/nvidia/earlier_links.h"

#include "base/file.h"
#include "device/identity.h"
#include "device/names.h"
#include "link/nvidia/dry_run.h"
#include "link/plan/planner.h"
#include "stored/manifest.h"

static Modules modules_of(const Plan *plan, const Object *link) {
  Modules modules = {0};
  EACH(id, link->registered) {
    const InputObject *host = table_get(&plan->hosts, id);
    const Module *module =
        host ? find_module(host->object->modules, id) : table_get(&plan->remote_modules, id);
    if (module && !is_device_runtime(id)) PUSH(modules, module);
  }
  return modules;
}

static Codes cubins_in(const Object *link) {
  Codes all = image_codes(link), cubins = {0};
  EACH_REF(code, all)
    if (is_readable_cubin(code)) PUSH(cubins, *code);
  return cubins;
}

// Whether the cubin was linked with -dlto. nvlink writes these two sections when it joins machine code, and
// not when it compiles everything anew.
static bool was_optimized_at_link(const ElfFile *cubin, Modules modules) {
  return !section_named(cubin, ".nv.rel.action") && !section_named(cubin, ".nv.prototype") &&
         ANY(module, modules, has_form(module->codes, CODE_LTO));
}

// From CUDA 13 on, a note lists each tool that made the cubin: its name, version, build and options.
static Strings options_of_tool(const ElfFile *cubin, const char *tool) {
  Bytes note = section_bytes(cubin, ".note.nv.tkinfo");
  for (const char *text; (text = take_text(&note));) {
    if (!same(text, tool) || !take_text(&note) || !take_text(&note)) continue;
    text = take_text(&note);
    return split(text ? text : "", ' ');
  }
  return (Strings){0};
}

// Recovers the user's -Xnvlink options from the cubin's note. Only known ones are taken: others were added by
// nvcc, or name files.
static void add_nvlink_flags(Strings *flags, const ElfFile *cubin) {
  EACH(word, options_of_tool(cubin, "nvlink")) {
    if (MATCHES_ONE_OF(word, "-suppress-*", "-w", "-Werror", "-extrawarn", "-disable-infos", "-*-host-info",
                       "-preserve-relocs", "-keep-system-libraries", "-device-stack-protector"))
      ADD(flags, "-Xnvlink", word);
    if (IS_ONE_OF(word, "-kernels-used", "-variables-used") && PLACE(word)[1])
      EACH(name, split(PLACE(word)[1], ',')) ADD(flags, "-Xnvlink", format("%s=%s", word, name));
  }
}

Strings flags_of_earlier_link(const Plan *plan, const Object *link) {
  Strings flags = FILTER(Strings, word, text_record_in(link->elf, FLAGS_RECORD), !is_symbol_choice(word));
  Codes cubins = cubins_in(link);
  if (flags.count || !cubins.count) return flags;
  const ElfFile *cubin = open_cubin(link->name, cubins.items).elf;
  if (cubins.items[0].debug) PUSH(flags, "-G");
  if (cubins.items[0].packing) ADD(&flags, "-Xfatbin", "-compress-all");
  add_nvlink_flags(&flags, cubin);
  if (!was_optimized_at_link(cubin, modules_of(plan, link))) return flags;
  PUSH(flags, "-dlto");
  if (section_named(cubin, ".debug_line") && !cubins.items[0].debug) PUSH(flags, "-lineinfo");
  const char *limit = value_after(options_of_tool(cubin, "nvlink"), "-maxrregcount");
  if (limit) ADD(&flags, "-maxrregcount", limit);
  return flags;
}

// The cubins of a fat binary may come in any order.
static Digest identity_of(const Object *link) {
  Codes cubins = cubins_in(link);
  Digest sum = {0};
  EACH_REF(cubin, cubins) {
    Digest one = code_identity(link->name, "", (Codes){cubin, 1, 0});
    sum = (Digest){sum.low + one.low, sum.high + one.high};
  }
  return sum;
}

static bool links_to_other_code(const Plan *plan, const DeviceLink *request, const Object *link) {
  DeviceLinkResult result = try_device_link(plan, request);
  if (!result.object) return result.failed && strstr(result.messages, "Undefined reference");
  const char *path = write_temporary_draft(result.object->draft, "again.o");
  return !same_digest(identity_of(read_object(path, map_file(path))), identity_of(link));
}

bool is_stale_link(const Plan *plan, const Object *link, DeviceLink request) {
  Plan again = {.request = plan->request,
                .hosts = plan->hosts,
                .modules = modules_of(plan, link),
                .former_codes = cubins_in(link)};
  // An image with no machine code is linked by the driver, from the modules as they are.
  if (!again.modules.count || !again.former_codes.count || !has_nvcc(request.toolkit)) return false;
  PUSH(again.images, (Image){.modules = again.modules});
  NvccLine line = without_device_code_flags(request.nvcc_line);
  line = with_device_code_flags(&line, flags_of_earlier_link(plan, link));
  request.nvcc_line = &line;
  request.host_line = NULL;
  request.repeats_nvcc = true;
  bool was_explaining = explaining;
  explain("%s has no record of its modules, so they are linked once more to compare", link->name);
  explaining = false;
  // nvlink keeps unused kernels if it is shown an object that nvcc did not compile, and the image does not
  // say whether it was. So both ways are tried, first the one that CMake's links take.
  Plan whole = keeping_all(&again);
  bool is_stale = links_to_other_code(&whole, &request, link) && links_to_other_code(&again, &request, link);
  explaining = was_explaining;
  return is_stale;
}
