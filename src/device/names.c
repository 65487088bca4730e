#include "device/names.h"

#include "format/demangle.h"

static const char *id_after(const char *name, const char *marker) {
  const char *found = starts_with(name, "_Z") ? NULL : strstr(name, marker);
  return found && found[strlen(marker)] == '_' ? found + strlen(marker) : NULL;
}

const char *registrar_id(const char *name) { return id_after(name, REGISTRAR); }

const char *wrapper_id(const char *name) { return id_after(name, WRAPPER); }

const char *registrar_of(const char *id) { return format(REGISTRAR "%s", id); }

bool is_registration_symbol(const char *name) { return registrar_id(name) || wrapper_id(name); }

// An id reads _HASH_LENGTH_SOURCE_MORE, as in _1a2b3c4d_4_a_cu_5e6f7a8b. LENGTH is that of SOURCE.
const char *module_source(const char *id) {
  const char *field = *id ? strchr(id + 1, '_') : NULL;
  char *source = NULL;
  size_t length = field ? strtoul(field + 1, &source, 10) : 0;
  return length && length < strlen(source) ? copy_text(source + 1, length) : id;
}

bool is_cudaseps(const char *name) { return starts_with(name, "__cudasep_"); }

const char *takeover_prefix(Strings linked) {
  uint64_t hash = 0;
  EACH(id, linked)
    if (!is_device_runtime(id)) hash += text_hash(id);
  return format(TAKEOVER "%016" PRIx64, hash);
}

const char *takeover_id(const char *name) {
  const char *key = after(name, TAKEOVER);
  return key ? strchr(key, '_') : NULL;
}

// Unoptimized code that was compiled without -dc leaves a placeholder, with no fat binary to match.
bool is_module_id(const char *text) {
  return *text && !starts_with(text, "def ") && !same(text, "__NV_MODULE_ID");
}

bool is_device_runtime(const char *id) { return strstr(id, "_22_cuda_device_runtime_cu"); }

bool is_allocator(const char *name) {
  if (starts_with(name, "_Z")) return MATCHES_ONE_OF(name + strlen("_Z"), "n[wa]*", "d[la]*");
  return IS_ONE_OF(name, "malloc", "calloc", "realloc", "reallocarray", "free", "free_sized",
                   "free_aligned_sized", "cfree", "memalign", "posix_memalign", "aligned_alloc", "valloc",
                   "pvalloc", "malloc_usable_size");
}

bool is_type_information(const char *name) { return starts_with(name, "_ZTI") || starts_with(name, "_ZTS"); }

bool is_vtable(const char *name) {
  return starts_with(name, "_ZTV") || starts_with(name, "_ZTT") || starts_with(name, "_ZTC");
}

const char *local_static_scope(const char *name) {
  if (name[0] != '_' || name[1] != 'Z') return NULL;
  if (name[2] == 'Z') return name + 3;
  return name[2] == 'G' && (name[3] == 'V' || name[3] == 'R') && name[4] == 'Z' ? name + 5 : NULL;
}

// A static local is mangled as _ZZ, the function's name, E, and the variable's name. The function's name can
// contain E too, so every E gives a candidate.
Strings possible_owners(const char *name) {
  Strings owners = {0};
  const char *scope = local_static_scope(name);
  for (const char *end = scope ? strchr(scope, 'E') : NULL; end; end = strchr(end + 1, 'E')) {
    const char *function = format("_Z%.*s", (int)(end - scope), scope);
    // GCC names a constructor's statics after the variant C4, which it never emits; the code is in C2. An
    // extern "C" function goes by its plain name.
    const char *plain_name = function + 2 + strspn(function + 2, "0123456789");
    ADD(&owners, function, replace_all(function, "C4E", "C2E"), plain_name);
  }
  return owners;
}

const char *guard_partner(const char *name) {
  if (is_guard(name)) return format("_Z%s", after(name, "_ZGV"));
  if (starts_with(name, "_Z")) return format("_ZGV%s", after(name, "_Z"));
  return format("_ZGV%zu%s", strlen(name), name); // a global's own name is not mangled
}

bool is_guard(const char *name) { return starts_with(name, "_ZGV"); }

// In relocatable code a static name gets a prefix: __nv_static_LENGTH_ID_NAME.
const char *without_static_prefix(const char *name) {
  const char *digits = after(name, "__nv_static_");
  char *id = NULL;
  size_t length = digits ? strtoul(digits, &id, 10) : 0;
  return length && length < strlen(id) && length + 2 < strlen(id) ? id + length + 2 : name;
}

const char *readable_device_name(const char *name) { return demangle(without_static_prefix(name)); }

// The mangled name from its outermost namespace on; NULL if it is in none. nvcc wraps a variable with
// internal linkage in a namespace _INTERNAL_..., which is skipped.
static const char *outermost_scope(const char *name) {
  const char *scope = after(without_static_prefix(name), "_ZN");
  char *first = NULL;
  size_t length = scope ? strtoul(scope, &first, 10) : 0;
  return length && length < strlen(first) && starts_with(first, "_INTERNAL_") ? first + length : scope;
}

bool is_empty_tag(const char *name) {
  const char *scope = outermost_scope(name);
  return scope &&
         MATCHES_ONE_OF(scope, "6thrust[0-9]*THRUST_*", "6thrust3seqE", "6thrust6deviceE", "6thrust6system*",
                        "6thrust8cuda_cub*", "6thrust12placeholders*", "4cuda3std*", "4cuda3__*");
}

bool is_toolchain_symbol(const char *name) {
  return !*name || strpbrk(name, "$.") || IS_ONE_OF(name, "_param", "_SREG") ||
         (starts_with(name, "__") &&
          MATCHES_ONE_OF(name, "__nv_reservedSMEM*", "__U[DF]T*", "__unnamed_*", "__cudart_*", "__cuda_*"));
}

// cuRAND's tables are not declared const.
bool is_fixed_device_data(const char *name) {
  const char *plain = without_static_prefix(name);
  return is_toolchain_symbol(plain) || is_vtable(plain) || is_empty_tag(name) || is_empty_tag(plain) ||
         MATCHES_ONE_OF(plain, "__const_*", "precalc_xorwow_matrix", "precalc_xorwow_offset_matrix",
                        "mrg32k3aM[12]", "mrg32k3aM[12]Seq", "mrg32k3aM[12]SubSeq", "__cr_lgamma_table");
}

// The driver's functions behind the device runtime.
static bool is_nested_launch_call(const char *name) {
  return starts_with(name, "cnp") &&
         IS_ONE_OF(after(name, "cnp"), "CtxSynchronize", "DeviceGetAttribute", "DeviceGetName",
                   "DeviceGetTotalMem", "EventCreate", "EventDestroy", "EventRecord", "FuncGetAttribute",
                   "GetCacheConfig", "GetDevice", "GetDeviceCount", "GetLastError", "GetLimit",
                   "GetParameterBuffer", "GetParameterBufferV2", "GetSharedMemConfig", "LaunchDevice",
                   "LaunchDeviceV2", "SetLastError", "StreamCreate", "StreamDestroy", "StreamWaitEvent");
}

bool is_supplied_by_toolkit(const char *name) {
  return is_toolchain_symbol(name) || is_runtime_call(name) || is_nested_launch_call(name) ||
         (starts_with(name, "__nv_") && !starts_with(name, "__nv_static_")) ||
         IS_ONE_OF(name, "vprintf", "vfprintf", "malloc", "free", "__assertfail", "__profile", "__ocg_const");
}

bool is_reference_list(const char *name) {
  return MATCHES_ONE_OF(name, "hostRef*Array[IE][nx]ternalLinkage");
}

// A wheel's copy has a hash in its name, as in libcudart-1a2b3c4d.so.12.
static const char *library_stem(const char *path) {
  const char *name = text_before(base_name(path), "."), *hash = strrchr(name, '-');
  bool has_hash = hash && strlen(hash + 1) == 8 && strspn(hash + 1, "0123456789abcdef") == 8;
  return has_hash ? copy_text(name, (size_t)(hash - name)) : name;
}

bool is_from_nvidia(const char *path) {
  const char *name = after(library_stem(path), "lib");
  return name && strstr(base_name(path), ".so") &&
         MATCHES_ONE_OF(name, "cuda", "cudart", "cublas", "cublasLt", "cublasmp", "cudnn", "cudnn_adv",
                        "cudnn_cnn", "cudnn_ops", "cudnn_???_infer", "cudnn_???_train", "cudnn_graph",
                        "cudnn_heuristic", "cudnn_engines_*", "cufft", "cufftw", "cufftMp", "cufile",
                        "cufile_rdma", "cupti", "curand", "cusolver", "cusolverM[gp]", "cusparse",
                        "cusparseLt", "cutensor", "cutensorM[gp]", "nccl", "npp[cs]", "nppi[fgm]", "nppial",
                        "nppicc", "nppidei", "nppis[tu]", "nppitc", "nvidia-*", "nvJitLink", "nvjpeg",
                        "nvrtc", "nvrtc-builtins", "nvshmem_host");
}
