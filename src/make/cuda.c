#include "make/cuda.h"

#include "device/arch.h"
#include "link/cmdline/words.h"
#include "link/nvidia/dry_run.h"
#include "link/nvidia/toolkit.h"

// nvcc's host compiler follows CXX, less a launcher before it and flags after it.
static const char *host_compiler_option(const Variables *variables) {
  if (same(value_of(variables, "cudasep.cxx_origin"), "default") || *value_of(variables, "NVCC_CCBIN") ||
      words_matching(words_in(value_of(variables, "NVCCFLAGS")), "-ccbin* --compiler-bindir*").count)
    return "";
  EACH(word, words_in(value_of(variables, "CXX")))
    if (!MATCHES_ONE_OF(word, "*ccache", "*distcc", "*icecc")) return LINE("-ccbin", word);
  return "";
}

static void find_folders(Cuda *cuda) {
  Strings question = STRINGS(cuda->nvcc, "--dryrun", "-E", "-x", "cu", "/dev/null");
  add_all(&question, words_in(cuda->host_compiler));
  DryRun run = read_dry_run(output_of(question));
  Strings settings = words_matching(run.environment, "INCLUDES=* LIBRARIES=*"), words = {0},
          system = words_in("/usr/include /usr/lib/gcc");
  EACH(setting, settings) add_all(&words, split_words(strchr(setting, '=') + 1, WORDS_SHELL, NULL));
  EACH(each, words_matching(words, "-I* -L*")) {
    const char *given = each + strlen("-I"), *folder = real_path(given);
    if (!folder) continue;
    if (starts_with(each, "-L"))
      ADD(ends_with(folder, "/stubs") ? &cuda->stubs : &cuda->libraries, folder);
    else if (!same(folder, "/usr/include"))
      ADD(&cuda->includes, folder, is_special(path_in(folder, "cccl")) ? path_in(folder, "cccl") : NULL);
    if (starts_with(each, "-I")) ADD(&system, given, folder);
  }
  cuda->system_includes = sorted(system);
}

static Strings native_archs(const Cuda *cuda, const char *variable) {
  Strings archs = find_program("nvidia-smi") ? local_gpus() : (Strings){0};
  if (!archs.count)
    REFUSE(variable, "'native' found no GPU with nvidia-smi; name the architectures from: %s",
           join(cuda->known_archs, " "));
  return archs;
}

// 80, sm_80, 8.0 and native as numbers, oldest first.
static Strings parse_archs(const Cuda *cuda, const char *variable, const char *text) {
  if (strstr(text, "native")) text = replace_all(text, "native", join(native_archs(cuda, variable), " "));
  Strings given = sorted(words_in(replace_all(replace_all(replace_all(text, ";", " "), "sm_", ""), ".", "")));
  EACH(arch, given)
    if (!contains(cuda->known_archs,
                  MATCHES_ONE_OF(arch, "*[af]") ? copy_text(arch, strlen(arch) - 1) : arch))
      REFUSE(variable, "CUDA %s has no architecture '%s'; it has %s", cuda->version, arch,
             join(cuda->known_archs, " "));
  Strings archs = words_matching(given, "[!1]*");
  add_all(&archs, words_matching(given, "1*")); // these have three digits
  return archs;
}

// A second list would be added to the first, and not replace it.
static void refuse_arch_flags(const Project *project, const char *variable) {
  if (words_matching(words_in(value_of(&project->variables, variable)),
                     "-arch -arch=* -gencode* -code* --gpu-architecture* --gpu-code* --generate-code*")
          .count)
    REFUSE(variable, "names an architecture; use CUDASEP_ARCHS or put nvcc's own flags in CUDASEP_GENCODE");
}

static void choose_archs(Cuda *cuda, const Project *project) {
  cuda->known_archs = split(replace_all(output_of(STRINGS(cuda->nvcc, "--list-gpu-code")), "sm_", ""), '\n');
  refuse_arch_flags(project, "NVCCFLAGS");
  EACH(target, project->targets) refuse_arch_flags(project, variable_of(target, "NVCCFLAGS"));
  const char *each_generation = join(words_matching(cuda->known_archs, "75 80 90 100 120"), " ");
  if (!*value_of(&project->variables, "CUDASEP_GENCODE"))
    cuda->archs = parse_archs(cuda, "CUDASEP_ARCHS",
                              either(value_of(&project->variables, "CUDASEP_ARCHS"), each_generation));
}

Cuda ask_toolkit(const Project *project) {
  const char *named = value_of(&project->variables, "CUDASEP_NVCC");
  setenv("CUDA_HOME", value_of(&project->variables, "CUDA_HOME"), 1);
  Toolkit toolkit = {.named = *named ? named : NULL};
  Cuda cuda = {.release = has_nvcc(&toolkit) ? toolkit_release(&toolkit) : 0,
               .host_compiler = host_compiler_option(&project->variables)};
  if (!cuda.release)
    REFUSE("CUDASEP_NVCC",
           "cannot run %s; put the CUDA toolkit's bin folder on PATH or set this variable to its nvcc",
           either(named, "nvcc"));
  cuda.nvcc = toolkit.nvcc;
  cuda.version = format("%u.%u", cuda.release / 100, cuda.release % 100);
  cuda.build = toolkit.version;
  if (cuda.release < 1200)
    REFUSE("CUDASEP_NVCC", "%s is from CUDA %s; cudasep needs 12.0 or later", cuda.nvcc, cuda.version);
  find_folders(&cuda);
  choose_archs(&cuda, project);
  return cuda;
}

Strings archs_of(const Cuda *cuda, const Target *target) {
  if (target->group) target = target->group;
  const char *own = setting_of(target, "ARCHS");
  return *own ? parse_archs(cuda, variable_of(target, "ARCHS"), own) : cuda->archs;
}

static const char *gencode(const char *form, const char *arch) {
  return format("-gencode=arch=compute_%s,code=%s_%s", arch, form, arch);
}

// Those that nvcc's own flags compile for: 90 in `-gencode arch=compute_90,code=sm_90` and in `-arch sm_90`.
static Strings archs_in_flags(const char *flags) {
  Strings words = words_in(replace_all(replace_all(flags, "=", " "), ",", " ")), archs = {0};
  for (size_t i = 1; i < words.count; i++) {
    const char *number = strchr(words.items[i], '_');
    if (number && MATCHES_ONE_OF(words.items[i - 1], "*arch", "--gpu-architecture"))
      PUSH(archs, copy_text(number + 1, strspn(number + 1, "0123456789af")));
  }
  return unique(archs);
}

// nvcc refuses -dlto beside a -gencode, so it serves only where the flags name no number, as with -arch=all.
static const char *extended_gencode(const char *given, CodeForms forms) {
  Strings archs = archs_in_flags(given), flags = STRINGS(given);
  if (!archs.count) return LINE(given, when(forms.lto, "-dlto"));
  EACH(arch, archs) {
    if (forms.lto) PUSH(flags, gencode("lto", arch));
    if (forms.ptx == PTX_FOR_EACH) PUSH(flags, gencode("compute", arch));
  }
  return join(flags, " ");
}

const char *gencode_flags(const Project *project, Strings archs, CodeForms forms) {
  if (!archs.count) return extended_gencode(value_of(&project->variables, "CUDASEP_GENCODE"), forms);
  Strings flags = MAP(Strings, arch, archs, gencode(forms.lto ? "lto" : "sm", arch));
  if (forms.ptx == PTX_FOR_EACH) {
    EACH(arch, archs) PUSH(flags, gencode("compute", arch));
  } else if (forms.ptx == PTX_FOR_NEWEST && has_switch(project, "CUDASEP_PTX")) {
    PUSH(flags, gencode("compute", LAST(archs)));
  }
  return join(flags, " ");
}
