#include "cuda/runtime_releases.h"

#include "base/base.h"
#include "cuda/runtime_names.h"

// The first major release that lacks the function, or 0.
static unsigned release_without(const char *function) {
  // CUDA 13 gave the plain names to the versions that had a suffix.
  if (MATCHES_ONE_OF(function, "cudaEventElapsedTime_v2", "cudaGetDeviceProperties_v2",
                     "cudaGraphAddDependencies_v2", "cudaGraphAddNode_v2", "cudaGraphGetEdges_v2",
                     "cudaGraphNodeGetDependen*_v2", "cudaGraphRemoveDependencies_v2", "cudaMemAdvise_v2",
                     "cudaMemPrefetchAsync_v2*", "cuda*ExternalSemaphoresAsync_v2*",
                     "cudaStreamGetCaptureInfo_v[23]*", "cudaStreamUpdateCaptureDependencies_v2*"))
    return 13;
  if (MATCHES_ONE_OF(function, "cudaLaunchCooperativeKernelMultiDevice", "cudaSetDoubleForDevice",
                     "cudaSetDoubleForHost", "cudaThreadExit", "cudaThread[GS]etCacheConfig",
                     "cudaThread[GS]etLimit", "cudaThreadSynchronize"))
    return 13;
  // Texture and surface references.
  if (IS_ONE_OF(function, "cudaBindTexture", "cudaBindTexture2D", "cudaBindTextureToArray",
                "cudaBindTextureToMipmappedArray", "cudaUnbindTexture", "cudaBindSurfaceToArray",
                "cudaGetTextureAlignmentOffset", "cudaGetTextureReference", "cudaGetSurfaceReference",
                "__cudaRegisterTexture", "__cudaRegisterSurface"))
    return 12;
  return IS_ONE_OF(function, "cudaConfigureCall", "cudaSetupArgument", "cudaLaunch") ? 11 : 0;
}

bool is_function_of_some_runtime(const char *name, const char *version) {
  if (version) return is_shared_runtime(version);
  if (starts_with(name, "__cudaRegisterLinkedBinary")) return false; // a device link defines those
  if (starts_with(name, "__cuda")) return isupper((unsigned char)*after(name, "__cuda"));
  return starts_with(name, "cuda") && (is_runtime_call(name) || release_without(name));
}

bool was_removed_by(const char *function, unsigned release) {
  return release_without(function) && release_without(function) <= release;
}

// A wheel's copy has a hash in its name.
bool is_shared_runtime(const char *name) {
  return starts_with(name, "libcudart") && MATCHES_ONE_OF(name, "libcudart.so*", "libcudart-????????.so*");
}

unsigned release_of_runtime(const char *soname) {
  const char *suffix = strstr(soname, ".so.");
  return suffix ? (unsigned)strtoul(suffix + strlen(".so."), NULL, 10) : 0;
}
