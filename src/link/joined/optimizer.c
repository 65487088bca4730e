#include "link/joined/optimizer.h"

#include "base/file.h"
#include "base/scratch.h"
#include "device/arch.h"
#include "device/names.h"
#include "link/cmdline/words.h"
#include "link/joined/optimized_ptx.h"
#include "link/nvidia/lto.h"
#include "link/nvidia/nvlink_inputs.h"
#include "runtime/joined/optimized.h"
#include "runtime/ptx/entry.h"

// The work for one architecture.
typedef struct {
  Arch arch;
  PtxProgram ordinary;
  PtxEntry model; // the PTX entry whose options for the assembler the kernels get
  Strings kernels;
  const char *optimized_path, *ptx, *cubin_path;
} Target;

typedef VECTOR(Target) Targets;

static bool can_be_optimized(const Module *module) {
  return has_form(module->codes, CODE_LTO) && !is_device_runtime(module->id) &&
         !is_partly_linked(module->object) && !ANY_REF(code, module->codes, code->debug);
}

static bool has_code_for_optimizer(const Module *module, Arch arch) {
  return ANY_REF(code, module->codes, code->kind == CODE_LTO && code_links_for(code, arch)) &&
         ptx_in_fatbin(module->fatbin.data, arch.number).text;
}

// The module must link wherever the ordinary ones do, so it is made for all their architectures or for none.
static Targets targets_for(Modules own, Modules inputs) {
  Targets targets = {0};
  EACH(module, own)
    EACH_REF(code, module->codes) {
      if (!can_be_optimized(module) || ANY_REF(target, targets, same_arch(target->arch, code->arch)))
        continue;
      const Module *lacking = FIND(input, inputs, !has_code_for_optimizer(input, code->arch));
      if (lacking) {
        explain("inlining nothing across sources: %s has no code for -dlto for %s", lacking->file,
                code_name(CODE_CUBIN, code->arch));
        return (Targets){0};
      }
      PUSH(targets, (Target){.arch = code->arch});
    }
  return targets;
}

static const char *options_of(PtxEntry entry) { return copy_text(entry.options, entry.options_size); }

// A kernel keeps its own source's options, such as a limit of registers. Those of the first kernel are taken.
static void choose_kernels(Target *target, Modules all, size_t own_count) {
  target->ordinary = ptx_program_of(all, target->arch.number);
  Strings gaining = kernels_with_outside_calls(&target->ordinary, own_count);
  EACH_POINTER(const PtxModule, module, target->ordinary.modules) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the numbers are places in `all`
    if (module->number >= own_count || !can_be_optimized(all.items[module->number])) continue;
    Strings kernels = FILTER(Strings, kernel, gaining, map_get(&module->names, joined_hash(kernel)));
    PtxEntry entry = kernels.count
                         ? ptx_in_fatbin(all.items[module->number]->fatbin.data, target->arch.number)
                         : (PtxEntry){0};
    if (!target->model.text) target->model = entry;
    if (kernels.count && same(options_of(entry), options_of(target->model)))
      add_all(&target->kernels, kernels);
  }
  target->kernels = unique(target->kernels);
}

// A partial link keeps every external function, so the optimizer assumes nothing about who writes a variable.
static Job *optimizer_job(Target *target, Strings files, const DeviceLink *link, const Recipe *recipe) {
  Job *job = NEW(Job);
  target->optimized_path = scratch_path("optimized.ptx");
  job->command =
      (Command){.argv = STRINGS(tool_of_toolkit(recipe, "nvlink"),
                                format("--arch=%s", code_name(CODE_CUBIN, target->arch)), "-dlto", "-r",
                                "-force-partial-lto", "-emit-ptx", "-o", target->optimized_path),
                .captures = CAPTURE_ERRORS};
  add_all(&job->command.environment, recipe->environment);
  add_all(&job->command.argv, files);
  set_nvvm_path(&job->command.argv, recipe);
  give_threads(job, link->toolkit);
  return job;
}

static Job *assembler_job(Target *target, const DeviceLink *link, const Recipe *recipe) {
  Job *job = NEW(Job);
  target->cubin_path = scratch_path("optimized.cubin");
  job->command = (Command){.argv = STRINGS(tool_of_toolkit(recipe, "ptxas"),
                                           format("-arch=%s", code_name(CODE_CUBIN, target->arch)),
                                           scratch_file("kernels.ptx", bytes_of_text(target->ptx)), "-o",
                                           target->cubin_path),
                           .environment = recipe->environment,
                           .captures = CAPTURE_ERRORS};
  Strings options = split_words(options_of(target->model), WORDS_SHELL, NULL);
  add_all(&job->command.argv, options);
  if (!contains(options, "--compile-only")) PUSH(job->command.argv, "--compile-only");
  give_threads(job, link->toolkit);
  return job;
}

// The ordinary modules are right without this work, so a failure only costs speed.
static bool run_or_warn(Jobs jobs, const DeviceLink *link) {
  run_jobs(jobs, thread_limit(link->nvcc_line), NULL);
  const Job *failed = FIND(job, jobs, job->state == JOB_DONE && job->command.status);
  if (failed)
    warn("no function is inlined across sources, since %s failed; compile all sources with one toolkit and "
         "the "
         "same options for -dlto. It said:\n%s",
         base_name(failed->command.argv.items[0]), failed->command.printed);
  return !failed;
}

static Bytes fatbin_for(Targets targets) {
  Buffer entries = {0};
  EACH_REF(target, targets) {
    Bytes cubin = map_file(target->cubin_path);
    GrowingText machine_code = {0}, text = {(char *)target->ptx, strlen(target->ptx), 0};
    add_cubin_to_fatbin(&machine_code, cubin.data, cubin.size, target->arch.number);
    mark_architecture_as_in(&machine_code, &target->model);
    const void *const forms[] = {machine_code.data, fatbin_of_ptx(&target->model, &text)};
    for (size_t i = 0; i < LENGTH(forms); i++)
      put_bytes(&entries, bytes_from(bytes_of(forms[i], size_of_fatbin(forms[i])), FATBIN_HEADER_SIZE));
  }
  return fatbin_of_entries(contents_of(entries));
}

static int compare_hashes(const void *a, const void *b) {
  return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

static Bytes record_for(Modules inputs, Strings kernels, Bytes fatbin) {
  VECTOR(uint64_t) hashes = {0};
  EACH(kernel, kernels) PUSH(hashes, joined_hash(kernel));
  SORT(hashes, compare_hashes);
  Digest digest = digest_of(fatbin);
  OptimizedKernels heading = {.version = OPTIMIZED_VERSION,
                              .size = sizeof heading + 16 * inputs.count + 8 * kernels.count + fatbin.size,
                              .input_count = inputs.count,
                              .kernel_count = kernels.count,
                              .digest = {digest.low, digest.high}};
  Buffer record = {0};
  put_bytes(&record, bytes_of(&heading, sizeof heading));
  EACH(input, inputs) put_bytes(&record, bytes_of((Digest[]){module_digest(input)}, sizeof(Digest)));
  EACH(hash, hashes) put_number(&record, hash, 8);
  put_bytes(&record, fatbin);
  return contents_of(record);
}

// A kernel registers before its GPU is known, so only those that every architecture has are launched.
static Strings common_kernels(Targets targets) {
  Table counts = {0};
  EACH_REF(target, targets)
    EACH(kernel, target->kernels) ++*TABLE_ITEM(&counts, kernel, size_t);
  Strings first = targets.count ? targets.items[0].kernels : (Strings){0};
  return FILTER(Strings, kernel, first, *TABLE_ITEM(&counts, kernel, size_t) == targets.count);
}

Bytes optimize_kernels(OptimizerInputs inputs, const Plan *plan, const DeviceLink *link) {
  Modules all = {0};
  PUSH_ALL(all, inputs.own);
  PUSH_ALL(all, inputs.others);
  Image image = {.modules = FILTER(Modules, module, all, can_be_optimized(module)), .keeps_all = true};
  Targets targets = targets_for(inputs.own, image.modules);
  EACH_REF(target, targets) choose_kernels(target, all, inputs.own.count);
  if (!common_kernels(targets).count) return (Bytes){0};

  const Recipe *recipe = recipe_for(link->toolkit, device_link_flags(link->nvcc_line));
  Strings files = nvlink_inputs(&(Plan){.request = plan->request}, &image, NULL).files;
  if (!run_or_warn(MAP_REF(Jobs, target, targets, optimizer_job(target, files, link, recipe)), link))
    return (Bytes){0};
  EACH_REF(target, targets)
    target->ptx =
        ptx_of_optimized_kernels(&target->ordinary, file_text(target->optimized_path), &target->kernels);
  Strings kernels = common_kernels(targets);
  if (!kernels.count ||
      !run_or_warn(MAP_REF(Jobs, target, targets, assembler_job(target, link, recipe)), link))
    return (Bytes){0};
  explain("inlining across sources into %zu kernel%s", kernels.count, kernels.count == 1 ? "" : "s");
  return record_for(image.modules, kernels, fatbin_for(targets));
}
