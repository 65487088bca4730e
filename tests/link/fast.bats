#!/usr/bin/env bats
# The fast device link gives what nvcc gives.
load fixture

TWO=(-gencode "arch=compute_80,code=sm_80" -gencode "arch=compute_90,code=[sm_90,compute_90]")

objects_for() { for name in a common; do compile_once $name.o "$NVCC" -dc -Xcompiler -fPIC "$@" "$EXAMPLE/$name.cu"; done; }

# With -G the image holds the names of intermediate files, which only --keep makes the same each time.
same_image_as_nvcc() {
  "$NVCC" -dlink --keep "$@" -o fast.o
  mv fast.o nvcc.o
  run -0 cudasep-cc --cudasep-explain -dlink "$@" -o fast.o
  refute_contains "$output" "nvcc itself runs"
  assert_equal "$(image_of fast.o)" "$(image_of nvcc.o)"
  assert_equal "$(nm -g fast.o | grep -o '__cudaRegisterLinkedBinary_.*')" "$(nm -g nvcc.o | grep -o '__cudaRegisterLinkedBinary_.*')"
}

@test "the same image: one architecture, from objects, archives and -l" {
  same_image_as_nvcc -arch="$ARCH" a.o common.o
  same_image_as_nvcc -arch="$ARCH" a.o main.o libcommon.a -lineinfo
  same_image_as_nvcc -arch="$ARCH" a.o -L. -lm -lcommon
}

# bats test_tags=slow
@test "the same image: several architectures, with nvlink's and fatbinary's flags" {
  objects_for "${TWO[@]}"
  same_image_as_nvcc "${TWO[@]}" a.o common.o
  same_image_as_nvcc "${TWO[@]}" a.o common.o -Xfatbin -compress-all -t 1
  same_image_as_nvcc "${TWO[@]}" a.o common.o -Xnvlink --kernels-used=nothing -shared
  NVCC_APPEND_FLAGS="-Xfatbin -compress-all" same_image_as_nvcc "${TWO[@]}" a.o common.o
}

@test "the same image: -G and -lineinfo" {
  for flag in -G -lineinfo; do
    objects_for -arch="$ARCH" $flag
    same_image_as_nvcc -arch="$ARCH" $flag a.o common.o
  done
}

@test "the same image: PTX only" {
  objects_for -arch=compute_80
  same_image_as_nvcc -arch=compute_80 a.o common.o
}

@test "the same image: -dlto" {
  need_device_lto
  objects_for -gencode arch=compute_90,code=lto_90
  same_image_as_nvcc -arch=sm_90 -dlto -split-compile=1 a.o common.o
  # With nothing named, the objects say that -dlto is needed.
  rm libcommon.a
  ar rcs libcommon.a common.o
  cudasep-link g++ -shared a.o libcommon.a -o liba.so
  image_of liba.so
  grep -q compute_a liba.so.image
}

@test "a library for an older architecture, with PTX, still runs on a newer GPU" {
  need_gpu
  for name in a b common; do compile_once $name.o cudasep-cc -dc -fPIC -arch=sm_75 "$EXAMPLE/$name.cu"; done
  for_both cudasep-cc -cudart shared -shared %.o common.o -o lib%.so
  both_work
}

@test "an unknown toolkit shape falls back to nvcc, and still binds" {
  for shape in 'sed "s/^#\$ fatbinary/#$ newtool --first\n&/"' "grep -v LIBRARIES= | tr a-z A-Z" false; do
    fake_nvcc <<< "[[ \$1 != --dryrun ]] || { \"\$REAL_NVCC\" \"\$@\" 2>&1 | $shape; exit; }"
    run -0 shared cudasep-cc --cudasep-explain libcommon.a
    assert_contains "$output" "nvcc itself runs"
    both_work
    for_both cudasep-cc -dlink %.o common.o -o %.dlink.o
    host_linked g++ %.o common.o %.dlink.o
    both_work
  done
}

@test "nvlink's warnings and errors reach the user once, as from nvcc" {
  compile deep.o "$NVCC" -dc "${TWO[@]}" <<< '__device__ int deep(int n) { return n < 2 ? n : deep(n - 1) + deep(n - 2); }
__global__ void kernel(int *n) { *n = deep(*n); }'
  objects_for "${TWO[@]}"
  for object in deep.o a.o; do
    run "$NVCC" "${TWO[@]}" -dlink $object -o nvcc.o
    local want=$output want_status=$status
    assert_contains "$want" nvlink
    run cudasep-cc "${TWO[@]}" -dlink $object -o fast.o
    assert_equal "$(grep -v ^cudasep-cc: <<< "$output") $status" "$want $want_status"
  done
}

@test "an image near 2 GiB gets a message with its size by architecture" {
  objects_for "${TWO[@]}"
  fake_nvlink << 'END'
for word; do [[ $previous != -o ]] || truncate -s "$IMAGE_SIZE" "$word"; previous=$word; done
[[ $* != *sm_90* ]] || { sleep 0.3; exit 1; }
exit 0
END
  ln -s "$(type -P true)" "$FAKE_TOOLS/fatbinary"
  IMAGE_SIZE=1100M refused "2200 MiB (sm_80: 1100 MiB, sm_90: 1100 MiB), past the 2 GiB" compress -- \
    cudasep-cc "${TWO[@]}" -dlink a.o common.o -o out.o
  IMAGE_SIZE=950M refused "warning: the device image is 1900 MiB" -- cudasep-cc "${TWO[@]}" -dlink a.o common.o -o out.o
}

@test "the nvlinks run side by side, within make's job slots" {
  objects_for "${TWO[@]}"
  # Each waits for the other, and says whether it came.
  fake_nvlink << 'END'
mkdir "running/$$"
for _ in {1..20}; do [[ $(ls running | wc -l) -gt 1 || -e met ]] && touch met && break; sleep 0.05; done
rmdir "running/$$"
END
  mkdir running
  printf 'link: ; +cudasep-cc -t 4 %s -dlink a.o common.o -o out.o && touch linked\n' "${TWO[*]}" > Makefile
  printf 'other: ; until test -e linked; do sleep 0.05; done\n' >> Makefile
  run -0 timeout 60 make -j2 other link
  [[ ! -e met ]]
  run -0 make -j3 link
  [[ -e met ]]
  refute_contains "$output" jobserver
}

@test "two links of the same inputs give the same bytes" {
  for round in 1 2; do
    cudasep-cc -g -shared -G a.o libcommon.a -o liba.so
    cudasep-cc -g -dlink a.o libcommon.a -o a.dlink.o
    cat liba.so a.dlink.o | sha256sum > sum$round
  done
  cmp sum1 sum2
}
