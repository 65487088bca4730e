#include "link/nvidia/device_link.h"

#include "analysis/constant_banks.h"
#include "analysis/limits.h"
#include "base/file.h"
#include "base/scratch.h"
#include "device/arch.h"
#include "device/cache.h"
#include "device/names.h"
#include "link/cmdline/words.h"
#include "link/nvidia/diagnosis.h"
#include "link/nvidia/lto.h"
#include "link/nvidia/part_cache.h"
#include "link/plan/architectures.h"
#include <sys/wait.h>

static const InputObject *device_runtime_in(const InputFile *file, const char *id) {
  InputObjects objects = file ? objects_with_modules(file) : (InputObjects){0};
  EACH(input, objects)
    EACH(module, input->object->modules)
      if (id ? same(module->id, id) : is_device_runtime(module->id)) return input;
  return NULL;
}

static const InputObject *device_runtime_under(const Inputs *inputs, Strings folders, const char *id) {
  const InputObject *found = NULL;
  EACH(folder, folders)
    if (!found) found = device_runtime_in(open_input(inputs, path_in(folder, "libcudadevrt.a")), id);
  return found;
}

const InputObject *find_device_runtime(const Inputs *inputs, const DeviceLink *link, const char *id) {
  const InputObject *found = device_runtime_under(inputs, inputs->folders, id);
  EACH_REF(operand, inputs->operands)
    if (!found && operand->file->archive) found = device_runtime_in(operand->file, id);
  if (!found) found = device_runtime_under(inputs, toolkit_folders(link->toolkit, link->nvcc_line), id);
  if (!found)
    fail("the device link holds a libcudadevrt.a that is not this toolkit's; name the toolkit that made it "
         "with --cudasep-nvcc=PATH");
  return found;
}

static LinkOutcome link_by_nvcc(const DeviceLink *link, const Recipe *recipe, Strings flags,
                                NvlinkInputs inputs) {
  // --keep names its files after the output.
  const char *output = scratch_alias(
      format("%s%s", is_plain_name(link->stem) ? link->stem : "device_link", link->image ? "" : ".o"));
  Command nvcc = {.argv = STRINGS(nvcc_of(link->toolkit)), .captures = CAPTURE_ERRORS};
  if (asks_for_lto(link->nvcc_line) || contains(flags, "-dlto"))
    nvcc.argv = nvcc_for_lto(link->toolkit, recipe);
  PUSH(nvcc.environment, format("TMPDIR=%s", scratch_folder()));
  add_all(&nvcc.argv, flags);
  add_all(&nvcc.argv, within_nvcc_limit(inputs.files));
  EACH(folder, inputs.folders) PUSH(nvcc.argv, format("-L%s", folder));
  EACH(library, inputs.libraries) PUSH(nvcc.argv, format("-l%s", library));
  ADD(&nvcc.argv, "-dlink", "-o", output);
  if (echoing_commands) PUSH(nvcc.argv, "-v");
  bool succeeded = run_command(&nvcc);
  LinkOutcome outcome = {.messages = nvcc.printed};
  if (!succeeded) {
    outcome.failed = memcpy(NEW(Command), &nvcc, sizeof nvcc);
    return outcome;
  }
  const char *kept =
      link->host_line && link->is_a_step ? kept_path(link->nvcc_line, base_name(output)) : NULL;
  if (kept) write_file(kept, map_file(output));
  if (link->image)
    write_file(link->image, map_file(output));
  else
    outcome.object = open_device_link(output);
  return outcome;
}

// The list of inputs that nvcc gives fatbinary as --ident, and that ends up in an image with debug
// information. Temporary objects go by their base names.
static const char *ident_of(const DeviceLink *link, const Plan *plan) {
  Strings names = link->host_line ? files_of_kind(link->nvcc_line, ARGUMENT_FILE) : (Strings){0};
  Strings pieces = {0};
  if (!link->host_line)
    EACH(module, plan->modules) PUSH(names, module->object->name);
  EACH(name, names) ADD(&pieces, starts_with(name, scratch_folder()) ? base_name(name) : name, " ");
  const char *ident = join(pieces, "");
  return strlen(ident) < 100000 ? ident : ""; // one argument can be no longer
}

// A part is cached by its contents, so its image must not record the inputs' paths or the line's -L and -l
// options.
static ImageLink image_link_for(const Plan *plan, const DeviceLink *link, const Image *image,
                                const Digest *cache_key) {
  ImageLink result = {.linked.image = image};
  result.was_cached = cache_key && load_image(*cache_key, &result);
  if (result.was_cached) return result;
  result.inputs = nvlink_inputs(plan, image, plan->in_parts ? NULL : link->host_line);
  result.ident = plan->in_parts ? "" : ident_of(link, plan);
  result.linked.ids = MAP(Strings, module, code_of_image(image), module->id);
  return result;
}

static const char *with_users_names(const char *messages, const ImageLink *image) {
  EACH_REF(title, image->inputs.titles.entries)
    if (*messages) messages = replace_all(messages, title->key, title->value);
  return messages;
}

static void store_new_images(Digest cache_key, ImageLinks images) {
  size_t linked = 0;
  EACH_REF(image, images) {
    if (image->was_cached || !image->linked.pieces.count) continue;
    image->messages = with_users_names(image->messages, image);
    store_image(cache_key, image);
    linked++;
  }
  explain("%zu of %zu parts came from the cache", images.count - linked, images.count);
  if (linked) trim_cache(cache_limit());
}

static _Noreturn void fail_for_unknown_recipe(const DeviceLink *link, const Recipe *recipe) {
  fail("%s%s: this link needs registration code of cudasep's own, and the commands of this nvcc have a form "
       "that cudasep does not know; use a toolkit that docs/tested.md lists",
       recipe->warnings, link->toolkit->nvcc);
}

DeviceLinkObject *compile_runtime_source(const DeviceLink *link, const char *source) {
  const Recipe *recipe = recipe_for(link->toolkit, device_link_flags(link->nvcc_line));
  if (!recipe->understood) fail_for_unknown_recipe(link, recipe);
  const char *object = scratch_path("stub.o");
  run_or_exit((Command){.argv = runtime_compile_command(recipe, link->protection, source, object),
                        .environment = recipe->environment});
  return open_device_link(object);
}

static LinkOutcome run_tools(const DeviceLink *link, const FastLink *fast, Strings flags) {
  const Plan *plan = fast->plan;
  bool needs_fast = is_beyond_nvcc(plan) && !link->image;
  bool usable = fast->recipe->understood && (needs_fast || !needs_nvcc_itself(link->nvcc_line));
  EACH(module, plan->modules) usable &= is_identifier(module->id);
  LinkOutcome outcome = usable ? fast_link(fast) : (LinkOutcome){0};
  if (outcome.object || outcome.failed) return outcome;
  if (needs_fast) fail_for_unknown_recipe(link, fast->recipe);
  explain("nvcc itself runs the device link: the fast one does not cover these flags, or this toolkit");
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a plan has an image
  return link_by_nvcc(link, fast->recipe, flags, fast->images.items[0].inputs);
}

static const char *what_was_left_out(const Plan *plan, const DeviceLink *link, LinkOutcome outcome) {
  if (strstr(outcome.messages, "SM Arch (") && !plan->request.settings->allows_missing_arch)
    return "nvlink found an object without code for the architecture, and left its kernels out; compile "
           "every object for the architectures of the link";
  Table listed = {0};
  if (!outcome.object || link->stub_source) return NULL;
  EACH(id, outcome.object->object->registered) table_add(&listed, id, NULL);
  EACH(module, plan->modules)
    if (!table_has(&listed, module->id) && !table_has(&plan->copied, module->id))
      return format(
          "%s: nvlink passed over its device code; compile it again, with the toolkit that links it",
          module->object->name);
  return NULL;
}

const char *obstacle_to_parts(const DeviceLink *link) {
  if (link->image) return "the line asks for one image";
  if (needs_nvcc_itself(link->nvcc_line)) return "the line has an option that needs nvcc itself";
  EACH(word, forwarded_by(link->nvcc_line, "--nvlink-options"))
    if (is_file(word) || MATCHES_ONE_OF(word, "-l*", "--library*", "*-used*", "-optf*", "--options-file*"))
      return format("-Xnvlink %s adds to the inputs, or chooses among them", word);
  return NULL;
}

// fatbinary compresses an image only above some size, so the same code in parts would make a much larger
// file. Parts are therefore always compressed. That costs little, since each is unpacked only when it is
// used. The user's -no-compress overrules this option.
static const Recipe *with_compression(const Recipe *whole) {
  Recipe *recipe = NEW(Recipe);
  *recipe = *whole;
  recipe->fatbinary = (Strings){0};
  add_all(&recipe->fatbinary, whole->fatbinary);
  PUSH(recipe->fatbinary, "-compress-all");
  return recipe;
}

// The architectures that the line names, or else those that every module can be linked for.
Archs targets_of_link(const Plan *plan, const DeviceLink *link) {
  Archs targets = {0};
  Arch arch;
  if (has_property(link->nvcc_line, NAMES_ARCH)) {
    const Recipe *recipe = recipe_for(link->toolkit, device_link_flags(link->nvcc_line));
    EACH_REF(step, recipe->nvlinks)
      if (step->arch && parse_arch(step->arch, &arch)) PUSH(targets, arch);
    return targets;
  }
  Table seen = {0};
  EACH(module, plan->modules)
    EACH_REF(code, module->codes) {
      const char *name = code_name(CODE_CUBIN, code->arch);
      if (!is_device_runtime(module->id) && table_add(&seen, name, NULL) &&
          !missing_architecture(plan->modules, name))
        PUSH(targets, code->arch);
    }
  return targets;
}

// nvlink links nothing for PTX alone, so the driver would be the first to miss a symbol.
static const char *unresolved_in_ptx(const Plan *plan, const Recipe *recipe) {
  if (!recipe->nvlinks.count || links_machine_code(recipe)) return NULL;
  Unresolveds missing = unresolved_in_use(plan->modules);
  Strings lines = MAP_REF(Strings, each, missing,
                          format("%s: error: Undefined reference to '%s' in '%s'\n", program_name,
                                 each->symbol, each->user->file));
  return lines.count ? join(lines, "") : NULL;
}

static Units linked_units(const FastLink *fast, const DeviceLinkObject *object) {
  Buffer fatbins = {0};
  EACH_REF(image, fast->images)
    EACH_REF(piece, image->linked.pieces) put_bytes(&fatbins, *piece);
  const Section *section = section_named(object->object->elf, IMAGE_SECTION);
  return units_in_fatbins(object->object->name, (Bytes){0},
                          fatbins.size || !section ? contents_of(fatbins) : section->bytes);
}

static bool may_have_lost_constants(const FastLink *fast, const DeviceLinkObject *object) {
  FastLink fresh = *fast;
  fresh.images =
      FILTER_REF(ImageLinks, image, fast->images, !image->was_cached && image->inputs.drops_unnamed);
  return fresh.images.count && has_lost_constants(linked_units(&fresh, object));
}

DeviceLinkResult try_device_link(const Plan *plan, const DeviceLink *link) {
  bool allows_missing = plan->request.settings->allows_missing_arch;
  const char *problem = NULL;
  Strings flags = device_link_flags(link->nvcc_line);
  if (plan->modules.count && !has_property(link->nvcc_line, NAMES_ARCH))
    add_all(&flags, infer_architectures(plan->modules, plan->former_codes, allows_missing, &problem));
  if (needs_device_lto(plan->modules)) PUSH(flags, "-dlto");
  const Recipe *recipe = recipe_for(link->toolkit, flags);
  EACH_REF(step, recipe->nvlinks)
    if (!problem && step->arch && !allows_missing) problem = missing_architecture(plan->modules, step->arch);
  if (problem) return (DeviceLinkResult){.messages = "", .problem = problem};
  static const Command no_tool = {.status = W_EXITCODE(1, 0)};
  const char *unresolved = link->stub_source ? NULL : unresolved_in_ptx(plan, recipe);
  if (unresolved) return (DeviceLinkResult){.messages = unresolved, .failed = &no_tool};
  if (plan->in_parts && plan->images.count > 1) recipe = with_compression(recipe);

  FastLink fast = {.toolkit = link->toolkit,
                   .recipe = recipe,
                   .plan = plan,
                   .stub_source = link->stub_source,
                   .protection = link->protection,
                   .stem = is_plain_name(link->stem) && !plan->in_parts ? link->stem : "device_link",
                   .job_limit = thread_limit(link->nvcc_line),
                   .splits_lto = has_lto_code(plan->modules) && !link->repeats_nvcc,
                   .is_moved_aside = link->is_a_step,
                   .offers_variables = link->offers_variables && !link->stub_source,
                   .allows_large_image = has_option(link->nvcc_line, "--host-linker-script") ||
                                         strstr(join(flags, " "), "-mcmodel=")};
  Digest cache_key = {0};
  bool is_cached = plan->in_parts && plan->request.settings->incremental && recipe->understood &&
                   recipe_digest(link->toolkit, recipe, &cache_key);
  fast.caches_stub = is_cached;
  EACH_REF(image, plan->images)
    PUSH(fast.images, image_link_for(plan, link, image, is_cached ? &cache_key : NULL));
  EACH(module, plan->modules) explain("device link: %s", module->object->name);
  LinkOutcome outcome = run_tools(link, &fast, flags);
  if (outcome.object && may_have_lost_constants(&fast, outcome.object)) {
    explain("linking again, with all kernels kept: nvlink has lost constants while it dropped some");
    Plan whole = keeping_copies_whole(plan);
    return try_device_link(&whole, link);
  }
  if (is_cached && outcome.object) store_new_images(cache_key, fast.images);
  EACH_REF(image, fast.images) outcome.messages = with_users_names(outcome.messages, image);
  DeviceLinkResult result = {
      .object = outcome.object, .messages = outcome.messages, .failed = outcome.failed};
  if (!outcome.failed) result.problem = what_was_left_out(plan, link, outcome);
  if (outcome.object && strstr(outcome.messages, "cannot be statically determined"))
    result.notes = explain_unknown_stacks(linked_units(&fast, outcome.object), plan);
  return result;
}

void report_device_link(const DeviceLinkResult *result, const Plan *plan) {
  fputs(result->messages, stderr);
  if (result->problem) fail("%s", result->problem);
  EACH(text, result->warnings) warn("%s", text);
  EACH(text, result->notes) note("%s", text);
  if (!result->failed) return;
  explain_nvlink_errors(result->messages, plan);
  exit_like(result->failed);
}
