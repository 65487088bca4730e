#include "audit/checks/finding.h"

#include "analysis/costs.h"
#include "format/demangle.h"

#define RELINK "link the library with cudasep-cc or cudasep-link"
#define JOIN "build all of them with CUDASEP_ROLE=joined, or make them a group"
#define EITHER                                                                                               \
  "if each file is to have its own, " RELINK                                                                 \
  " and --cudasep-own=SYMBOL; if they are to share one device state, " JOIN
#define LAUNCHES_FAIL "launches fail with \"invalid device function\" or \"invalid resource handle\""
#define LOADING_STOPS "loading the file, or else the first call, stops with \"undefined symbol\""

static const Explanation explanations[] = {
    [INTERPOSED_REGISTRATION] = {"interposed-registration",
                                 "the first file's image never registers, so its " LAUNCHES_FAIL
                                 "; the second's registration is overrun, which can crash the program",
                                 RELINK ", or run cudasep repair on it"},
    [DUPLICATE_MODULE] = {"duplicate-module",
                          "the device link counts each call, so it registers before all modules are there "
                          "and is then overrun: launches fail, or the program crashes",
                          "keep the object in one library, or give each library its own device link"},
    [MISSING_MODULE] =
        {"missing-module", "the image never registers, so its " LAUNCHES_FAIL,
         "give the device link and the host link the same objects, or link through cudasep-link"},
    [NO_DEVICE_LINK] = {"no-device-link",
                        "loading stops with \"undefined symbol: __cudaRegisterLinkedBinary_...\"",
                        RELINK "; if a program does the device link for it, check that program"},
    [STALE_DEVICE_LINK] =
        {"stale-device-link",
         "the GPU runs the old code, launches fail, or loading stops at an undefined symbol",
         "run the device link again, and make it depend on every object; cudasep-link does that"},
    [INTERPOSED_LAUNCHER] =
        {"interposed-launcher",
         "with no error, the first file's calls launch the second's kernels or touch its device variables",
         EITHER},
    [INTERPOSED_KERNEL] =
        {"interposed-kernel",
         "both images register one stub, so one file's launches run the other's kernel, or fail", EITHER},
    [INTERPOSED_VARIABLE] =
        {"interposed-variable",
         "both images register one host shadow, so one file reads and writes the other's device variable",
         EITHER},
    [INTERPOSED_VTABLE] = {"interposed-vtable",
                           "with no error, calls through the table launch the second file's kernels", EITHER},
    [SHARED_GUARD] = {"shared-guard",
                      "whichever file comes first sets up its own device state, and the others skip theirs",
                      EITHER},
    [SPLIT_RUNTIME] = {"split-runtime",
                       "a runtime knows only its own kernels, variables and launch settings, so the call "
                       "fails with error 52, \"missing configuration\", or the kernel silently does not run",
                       "link both files with one shared runtime: -cudart shared"},
    [NO_CODE_FOR_GPU] = {"no-code-for-gpu",
                         "launches fail with error 209, \"no kernel image is available\"; with relocatable "
                         "code, also 300 or 500",
                         "compile and device-link with -gencode for that GPU, or add PTX for an older one"},
    [UNSET_VARIABLE] = {"unset-variable",
                        "with no error, the first file's kernels see the initial value; a null pointer there "
                        "gives an illegal address",
                        "if they are to share one device state, " JOIN
                        "; if each is to have its own, link the first file with --cudasep-own=SYMBOL"},
    [SPLIT_SINGLETON] = {"split-singleton",
                         "what one file's host code writes there, the other's does not see",
                         "if there is to be one in the process, link the first file with "
                         "--cudasep-share=SYMBOL; if it is to have its own, with --cudasep-own=SYMBOL"},
    [SPLIT_FRAMEWORK] =
        {"split-framework",
         "the framework starts only one of the files, and the other uses host data that was never set", JOIN},
    [IGNORED_OVERRIDE] = {"ignored-override",
                          "calls inside the first file do not reach the second file's definition",
                          "if the override is to win, link either file again with this cudasep; if the first "
                          "is to call its own, link it with --cudasep-own=SYMBOL"},
    [SPLIT_KERNEL_ADDRESS] =
        {"split-kernel-address",
         "a runtime call that is given that address fails with \"invalid device function\"",
         "link the program with cudasep-link, or compile it with -fPIE; or link the library with "
         "--cudasep-share=SYMBOL"},
    [STALE_IMPORT] = {"stale-import", "the first file's kernels still run the old code",
                      "link the first file again; to follow the library without that, build both with "
                      "CUDASEP_ROLE=joined"},
    [UNDEFINED_DEVICE_SYMBOL] = {"undefined-device-symbol",
                                 "the file stays out of the joined image, so its " LAUNCHES_FAIL,
                                 "link it to the library that defines the symbol, and build that with "
                                 "CUDASEP_ROLE=joined; if a plugin defines it, name the plugin too"},
    [CLASHING_DEVICE_SYMBOL] = {"clashing-device-symbol",
                                "the first file stays out of the joined image, so its " LAUNCHES_FAIL,
                                "keep one definition, make it static or inline, or build one of the files "
                                "with CUDASEP_ROLE=private"},
    [JOINED_STATIC_RUNTIME] = {"joined-static-runtime",
                               "the file stays out of the joined image, so its " LAUNCHES_FAIL,
                               "link every joined file with one shared runtime: -cudart shared"},
    [UNLINKED_OFFLOADING] = {"unlinked-offloading", "nothing registers them, so its " LAUNCHES_FAIL,
                             RELINK ", or with clang++ --offload-link"},
    [UNRESOLVED_PTX] = {"unresolved-ptx",
                        "the driver's link fails at the first launch, with error 300 or 209",
                        "add the object or archive that defines the symbol to the device link"},
    [REGISTER_LIMIT] = {"register-limit", "the driver's link fails, and with it every launch from that image",
                        "compile the function for fewer registers with -maxrregcount, or loosen the kernel's "
                        "__launch_bounds__"},
    [CONSTANT_BANK] = {"constant-bank", "the driver's link fails, and with it every launch from that image",
                       "make the largest __device__ const, which has no such limit"},
    [HIDDEN_KERNEL] =
        {"hidden-kernel", LOADING_STOPS,
         "CUDA 13 hides them: compile their source with -device-entity-has-hidden-visibility=false, "
         "and without -rdc also with -static-global-template-stub=false for a template kernel. A "
         "variable needs -rdc, a program -rdynamic, and both files -cudart shared. Or use them "
         "through a host function beside them"},
    [RUNTIME_TOO_OLD] =
        {"runtime-too-old", LOADING_STOPS,
         "have the process load a runtime as new as the nvcc that compiled the file, or compile "
         "the file with the runtime's release, or link the file with -cudart static"},
    [RUNTIME_TOO_NEW] =
        {"runtime-too-new", LOADING_STOPS,
         "compile the file with the runtime's release, or link it to its own toolkit's runtime "
         "with -lcudart or -cudart static"},
    [NO_RUNTIME] =
        {"no-runtime", LOADING_STOPS,
         "link the file with -lcudart; if a plugin brings the runtime, name that plugin first, and "
         "open it with RTLD_GLOBAL"},
    [UNKNOWN_STACK_SIZE] = {"unknown-stack",
                            "each thread gets 1 KiB of stack; beyond that, a launch ends in error 700",
                            "if it needs more, " STACK_CURE},
    [LOST_SETMAXNREG] = {"lost-setmaxnreg",
                         "every warp keeps the kernel's full count of registers, which is slower",
                         "compile that source without -dc or -rdc"},
    [SEVERAL_RUNTIMES] = {"several-runtimes",
                          "each has its own last error: a failed launch in one file is invisible to "
                          "cudaPeekAtLastError and cudaGetLastError in another",
                          "link them all with -cudart shared, or have each library return its errors"},
    [PRIVATE_VARIABLE] = {"private-variable", "what one file's kernels write, the others' do not see",
                          "if they are to share it, " JOIN},
    [LEGACY_DRIVER_API] = {"legacy-driver-api",
                           "these keep 32-bit sizes and old context rules: after cuCtxCreate without _v2, "
                           "cuModuleLoad of PTX that calls printf fails with error 200",
                           "add _v2 to the name, or get it from cuda.h or cuGetProcAddress"},
    [EMPTY_DEVICE_LINK] =
        {"empty-device-link",
         "the image lacks their kernels, so the driver has to link them when the program starts",
         "to spare that, compile and link with machine code for the GPU, as with -arch=sm_90"},
    [UNUSED_IMAGE] = {"unused-image", "none, since no kernel or variable depends on it",
                      "leave that device link out, or " RELINK},
    [IDENTICAL_KERNELS] = {"identical-kernels",
                           "none, until one of the files is built differently or unloaded",
                           "none is needed; to keep them apart, link with --cudasep-own=SYMBOL"},
    [OVERRIDDEN_LAUNCHER] = {"overridden-launcher",
                             "as under nvcc, the first file's calls go to the second's definition, which "
                             "works on other kernels or variables",
                             "none, if that is meant; if the first file is to call its own, " RELINK
                             " and --cudasep-own=SYMBOL"},
    [SHARED_FLAG] = {"shared-flag",
                     "as under nvcc, whichever file comes first does its device work under the flag, and the "
                     "others skip theirs",
                     "none, if that is meant; if each file is to have its own flag, " RELINK
                     " and --cudasep-own=SYMBOL"},
    [PARTIAL_CODE_FOR_GPU] =
        {"partial-code-for-gpu",
         "none, if the file picks its kernels by the GPU; else error 209 at their launch",
         "if those kernels are needed, compile them for that GPU"},
    [STALE_STORED_IMAGE] =
        {"stale-stored-image",
         "the driver links the modules at the first launch of every run, which takes longer",
         "none is needed; to save that time, link the file again"},
    [STALE_INLINING] = {"stale-inlining",
                        "the file falls back to its ordinary kernels, which are right but slower, since they "
                        "call the functions",
                        "link the file again, against the libraries that it is loaded with"},
    [LIBRARY_NOT_FOUND] = {"library-not-found",
                           "it was not checked, and loading fails unless it is found then",
                           "name its folder with --library-path or LD_LIBRARY_PATH"},
    [NOT_CHECKED] = {"not-checked", "a fault of that kind would go unreported",
                     "see the limits in docs/cudasep.md"},
};

Finding *add_finding(Findings *findings, FindingKind kind, const char *message, const char *file,
                     const char *other, const char *symbol) {
  Finding *finding = TABLE_ITEM(&findings->by_message, format("%d %s", kind, message), Finding);
  if (!finding->message) {
    *finding = (Finding){.kind = kind, .message = message};
    PUSH(findings->all, finding);
  }
  table_add(&finding->files, file, NULL);
  if (other) table_add(&finding->files, other, NULL);
  if (symbol) table_add(&finding->symbols, symbol, NULL);
  return finding;
}

const Explanation *explanation_of(const Finding *finding) { return &explanations[finding->kind]; }

Strings readable_symbols(const Finding *finding) { return demangle_all(keys_of(&finding->symbols)); }

bool is_fault(const Finding *finding) { return finding->kind < FIRST_NOTE; }

bool gives_wrong_results(const Finding *finding) {
  return finding->kind < FIRST_LOUD_FAULT && !finding->is_suspicion;
}

size_t count_faults(const Findings *findings) {
  size_t count = 0;
  EACH(finding, findings->all) count += is_fault(finding);
  return count;
}

const char *list_briefly(Strings names) {
  enum { MOST = 4 };
  if (names.count < 2) return join(names, "");
  bool all = names.count <= MOST;
  Strings first = {names.items, all ? names.count - 1 : MOST - 1, 0};
  return format("%s and %s", join(first, ", "),
                all ? LAST(names) : format("%zu more", names.count - first.count));
}
