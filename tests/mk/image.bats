#!/usr/bin/env bats
# Images for the driver API. templates.bats covers the fatbin.
load project

images() {
  cp "$ROOT"/templates/driver-image/{*.cu,*.cuh,loader.c} .
  cat > flat.cu << 'END'
__device__ int total;
extern "C" __global__ void parent(int children) { atomicAdd(&total, 6 * children); }
END
  project << 'END'
CUDASEP_IMAGES   := linked debug text
CUDASEP_STATIC   := child
CUDASEP_PROGRAMS := loader
child_SOURCES  := child.cu
linked_SOURCES := parent.cu
linked_USES    := child
linked_FORMAT  := cubin
debug_SOURCES   := parent.cu child.cu
debug_FORMAT    := cubin
debug_NVCCFLAGS := -G
text_SOURCES := flat.cu
text_FORMAT  := ptx
text_ARCHS   := 75 80
loader_SOURCES := loader.c
loader_LDLIBS  := -ldl
END
}

@test "a cubin is linked, with an archive and the device runtime, and with -G has debug information" {
  built images images
  local image
  for image in linked debug; do
    assert_contains "$(readelf -h build/lib/$image.cubin)" EXEC
    assert_contains "$(readelf -sW build/lib/$image.cubin | grep -v UND)" _Z5childi
  done
  assert_contains "$(readelf -SW build/lib/debug.cubin 2>&1)" .debug_info
  refute_contains "$(readelf -SW build/lib/linked.cubin 2>&1)" .debug_info
}

@test "PTX is for the oldest architecture" {
  built images images
  assert_contains "$(cat build/lib/text.ptx)" ".target sm_75"
  make -q
}

@test "the driver loads and runs each" {
  need_gpu
  built images images
  local image
  for image in linked.cubin debug.cubin text.ptx; do
    assert_contains "$(build/bin/loader build/lib/$image)" "total 36: ok"
  done
}
