#!/usr/bin/env bats
# No link exits 0 with device code left out: it is cured, or refused with the file, the cause and the cure.
load fixture

other_arch() { if [[ $ARCH == sm_80 ]]; then echo sm_75; else echo sm_80; fi; }
common_for() { compile_once "$1" "$NVCC" -dc -Xcompiler -fPIC "${@:2}" "$EXAMPLE/common.cu"; }

@test "an object that lacks the architecture is refused" {
  local other
  other=$(other_arch)
  run -0 "$NVCC" -arch="$other" -dlink a.o common.o -o nvcc.o
  refused a.o "no device code for $other" "it has $ARCH" -- cudasep-cc -arch="$other" -dlink a.o common.o -o out.o
  refused a.o "no device code for $other" -- cudasep-cc -arch="$other" -w -Xnvlink -suppress-arch-warning -shared a.o common.o -o out.so
}

@test "an object for one of two architectures is refused, unless that is allowed" {
  local two=(-arch="$ARCH" -gencode "arch=compute_75,code=sm_75")
  common_for both.o "${two[@]}"
  for_both "$NVCC" "${two[@]}" -dlink -Xcompiler -fPIC %.o both.o -o %.dlink.o 2> /dev/null
  refused a.o "no device code for sm_75" --cudasep-allow-missing-arch -- cudasep-link g++ -shared a.o both.o a.dlink.o -o liba.so
  CUDASEP_ALLOW_MISSING_ARCH=1 host_linked cudasep-link g++ %.o both.o %.dlink.o
  both_work
  cudasep-cc --cudasep-allow-missing-arch "${two[@]}" -dlink a.o both.o -o ours.o
  assert_equal "$(image_of ours.o)" "$(image_of a.dlink.o)"
}

@test "with none named, the architectures are those that every object has" {
  common_for both.o -arch="$ARCH" -gencode arch=compute_75,code=sm_75
  run -0 cudasep-cc -dlink a.o both.o -o ours.o
  assert_contains "$output" "sm_75 is left out of the device link: a.o"
  "$NVCC" -arch="$ARCH" -dlink a.o both.o -o nvcc.o
  assert_equal "$(image_of ours.o)" "$(image_of nvcc.o)"
}

@test "objects with no architecture in common are refused" {
  common_for old.o -gencode arch=compute_75,code=sm_75
  compile a.o "$NVCC" -dc -gencode "arch=compute_90,code=sm_90" <<< '__global__ void kernel() {}'
  refused "no architecture in common" a.o old.o -- cudasep-cc -dlink a.o old.o -o out.o
}

@test "cudasep-link does again a device link that was for the wrong architecture" {
  for_both "$NVCC" -arch="$(other_arch)" -dlink -Xcompiler -fPIC %.o common.o -o %.dlink.o 2> /dev/null
  host_linked cudasep-link g++ %.o common.o %.dlink.o
  assert_contains "$(cudasep inspect libb.so)" "$ARCH"
  refute_contains "$(cudasep inspect libb.so)" "$(other_arch)"
  both_work
}

@test "objects merged by ld -r are read module by module" {
  for_both ld -r %.o common.o -o merged-%.o
  for_both mv merged-%.o %.o
  cured "Undefined reference"
}

@test "objects that nvcc -r has partly linked" {
  for_both "$NVCC" -arch="$ARCH" -Xcompiler -fPIC -r %.o common.o -o partly-%.o
  for_both mv partly-%.o %.o
  cured interposed
}

@test "host link-time optimization: cured at -dc, cured for a fat object, refused for a slim one" {
  common_for slim.o -arch="$ARCH" -Xcompiler -flto
  common_for fat.o -arch="$ARCH" -Xcompiler -flto,-ffat-lto-objects
  compile_once cured.o cudasep-cc -arch="$ARCH" -dc -fPIC -flto "$EXAMPLE/common.cu"
  refused slim.o -flto -fno-lto -- cudasep-cc -shared a.o slim.o -o out.so
  ar rcs libslim.a slim.o
  refused "libslim.a(slim.o)" -flto -- cudasep-link g++ -shared a.o libslim.a -o out.so
  for object in fat.o cured.o; do
    host_linked cudasep-link g++ -flto %.o $object
    both_work
  done
}

@test "a device link is made again when an object has changed since" {
  cudasep-cc -dlink a.o common.o -o recorded.o
  "$NVCC" -arch="$ARCH" -dlink -Xcompiler -fPIC a.o common.o -o unrecorded.o
  common_for common.o -arch="$ARCH" -G
  "$NVCC" -arch="$ARCH" -dlink a.o common.o -o fresh.o
  for stale in recorded.o unrecorded.o; do
    run -0 cudasep-link --cudasep-explain g++ -shared a.o common.o $stale -o liba.so
    assert_contains "$output" "setting $stale aside: it is stale"
    assert_differs "$(image_of liba.so)" "$(image_of $stale)"
  done
}

@test "a device link is made again when the link has gained or lost a module" {
  cudasep-cc -dlink a.o common.o -o a.dlink.o
  cudasep-link g++ main.o a.o b.o common.o a.dlink.o "${CUDART_SHARED[@]}" -o main
  launches_from main main
  cudasep-cc -dlink a.o b.o common.o -o all.dlink.o
  host_linked cudasep-link g++ %.o common.o all.dlink.o
  refute_contains "$(exports liba.so)" run_b
  both_work
}

@test "a device link that fits is kept, and needs no nvcc" {
  for_both "$NVCC" -arch="$ARCH" -dlink -Xcompiler -fPIC -Xfatbin -compress-all %.o common.o -o %.dlink.o
  CUDASEP_NVCC=/nonexistent host_linked cudasep-link g++ %.o common.o %.dlink.o
  assert_equal "$(image_of liba.so)" "$(image_of a.dlink.o)"
  both_work
}

@test "a needed module with no host object anywhere is refused" {
  "$NVCC" -arch="$ARCH" -dlink -Xcompiler -fPIC a.o common.o -o a.dlink.o
  g++ -shared a.o a.dlink.o -o accepted.so
  refused "add_offset(int)" "a.dlink.o: it holds the module of common_cu" -- cudasep-link g++ -shared a.o a.dlink.o -o liba.so
}

@test "two builds of one source in one link are refused" {
  common_for debug.o -arch="$ARCH" -G
  refused common.o debug.o "two builds of one source" -- cudasep-cc -dlink a.o common.o debug.o -o out.o
}

@test "an undefined device symbol is demangled" {
  ar rcs parts.a a.o
  refused "parts.a(a.o) needs the device symbol add_offset(int), which no input defines" -- \
    cudasep-link g++ -shared -u run_a parts.a -o liba.so
}

@test "a register limit is explained" {
  module hungry.o << 'END'
__device__ double hungry(const double *in) {
  double kept[48], sum = 0;
  _Pragma("unroll") for (int i = 0; i < 48; i++) kept[i] = ((const volatile double *)in)[i];
  _Pragma("unroll") for (int i = 0; i < 48; i++) sum = sum * kept[47 - i] + kept[i];
  return sum;
}
END
  module tight.o <<< '__device__ double hungry(const double *);
__global__ void __launch_bounds__(1024, 2) tight(double *data) { *data = hungry(data); }'
  refused regcount "kernel tight(double*)" "hungry(double const*)" -maxrregcount -- cudasep-cc -dlink tight.o hungry.o -o out.o
}

@test "objects from a newer toolkit are refused" {
  local old=$ROOT/.deps/cuda-12.0/bin/nvcc
  [[ -x $old && $CUDA_MAJOR -gt 12 ]] || skip "needs CUDA 12.0 beside a newer toolkit"
  refused a.o "newer CUDA toolkit" -- cudasep-cc --cudasep-nvcc="$old" -dlink a.o common.o -o out.o
}

@test "the device runtime's host object comes along, whether or not the line names it" {
  module nested.o <<< '__global__ void child() {} __global__ void parent() { child<<<1, 1>>>(); }'
  for_both "$NVCC" -arch="$ARCH" -dlink -Xcompiler -fPIC %.o common.o nested.o -o %.dlink.o
  for link in "" %.dlink.o; do
    for_both cudasep-link g++ -shared %.o common.o nested.o $link -L"$CUDA_LIB" -lcudart -Wl,-z,defs -o lib%.so
    assert_contains "$(nm liba.so)" cuda_device_runtime
    both_work
  done
}

@test "PTX for one GPU alone serves only a link for that GPU alone" {
  common_for special.o -gencode arch=compute_90a,code=compute_90a
  refused special.o "no device code for sm_90" -- cudasep-cc -arch=sm_90 -dlink special.o -o out.o
  cudasep-cc -gencode arch=compute_90a,code=sm_90a -dlink special.o -o out.o
}

# bats test_tags=slow
@test "more than 2 GiB of images in one library" {
  [[ ${CUDASEP_ALL_TESTS-} ]] || skip "needs 5 GB of disk, and CUDASEP_ALL_TESTS=1"
  echo '__device__ char table[4 << 20] = {1}; __global__ void use(char *out) { *out = table[*out]; }' > bulk.cu
  "$NVCC" -gencode "arch=compute_${ARCH#sm_},code=$ARCH" --no-compress -fatbin bulk.cu
  printf '.section .note.GNU-stack,"",%%progbits\n.section .nv_fatbin,"a"\n.rept 180\n.balign 8\n.incbin "bulk.fatbin"\n.endr\n' | as -o bulk.o
  run ! "$NVCC" -arch="$ARCH" -cudart shared -shared a.o common.o bulk.o bulk.o bulk.o -o liba.so
  assert_contains "$output" "relocation truncated"
  ln bulk.o bulk2.o
  cp bulk.o bulk3.o
  cudasep-cc -cudart shared -shared a.o common.o bulk.o bulk2.o bulk3.o -o liba.so
  cudasep-cc -cudart shared -shared b.o common.o -o libb.so
  both_work
}
