#!/usr/bin/env bats
# Cross-builds for AArch64, run under qemu against the recording runtime.
# bats file_tags=slow
load fixture

CROSS=aarch64-linux-gnu

cross_objects() {
  need $CROSS-g++ qemu-aarch64
  [[ $(uname -m) == x86_64 ]] || skip "is for an x86-64 machine"
  # The toolkit's headers are the same for both processors. Its libraries are not, so none is linked.
  export NVCC_APPEND_FLAGS="-ccbin $CROSS-g++ -target-dir x86_64-linux -cudadevrt none"
  local name
  for name in a b; do
    compile_once $name.o cudasep-cc -ccbin $CROSS-g++ -arch=sm_87 -dc -fPIC "$ROOT/tests/scenarios/$1.cu" -DLIBRARY=$name -DNUMBER=1 "${@:2}"
  done
  compile_once common.o cudasep-cc -ccbin $CROSS-g++ -arch=sm_87 -dc -fPIC "$ROOT/tests/scenarios/state.cu" "${@:2}"
  compile_once libcudart.so $CROSS-gcc -std=c11 -D_GNU_SOURCE -shared -fPIC "$ROOT/tests/recorder/recorder.c"
}

# cross_reached: the images that the program's calls reach.
cross_reached() {
  $CROSS-g++ "$ROOT/tests/scenarios/main.cpp" -L. -la -lb -Wl,-rpath-link,. -o main
  qemu-aarch64 -L /usr/$CROSS -E LD_LIBRARY_PATH=. ./main 2>&1 > /dev/null | cut -d ' ' -f 2 | xargs
}

APART="liba.so libb.so liba.so libb.so libb.so liba.so" # b follows a's upload, until it makes its own

@test "private libraries, by each route; nvcc's fail" {
  for level in -O0 -O2; do
    cross_objects inline-upload-guard $level
    for_both "$NVCC" -arch=sm_87 -dlink -Xcompiler -fPIC %.o common.o -o %.dlink.o
    for_both $CROSS-g++ -shared %.o common.o %.dlink.o -L. -lcudart -o lib%.so
    assert_differs "$(cross_reached)" "$APART"
    run -1 cudasep check main --library-path /usr/$CROSS/lib
    for_both cudasep-link $CROSS-g++ -shared %.o common.o -L. -lcudart -o lib%.so
    assert_equal "$(cross_reached)" "$APART"
    cudasep check --gpu sm_87 main --library-path /usr/$CROSS/lib
    for_both cudasep-cc -dlink %.o common.o -o %.dlink.o
    for_both $CROSS-g++ -shared %.o common.o %.dlink.o -L. -lcudart -o lib%.so
    assert_equal "$(cross_reached)" "$APART"
  done
}

@test "joined libraries, and a link in parts" {
  CUDASEP_ROLE=joined cross_objects inline-upload-guard --cudasep-role=joined
  for_both cudasep-link --cudasep-role=joined $CROSS-g++ -shared %.o common.o -L. -lcudart -o lib%.so
  assert_equal "$(cross_reached)" "liba.so liba.so liba.so liba.so"
  CUDASEP_CACHE=cache for_both cudasep-link --cudasep-incremental $CROSS-g++ -shared %.o common.o -L. -lcudart -o lib%.so
  assert_equal "$(cross_reached)" "$APART"
}

@test "objects of clang's offload driver" {
  need clang++-22
  cross_objects inline-upload-guard -O0
  local clang=(clang++-22 "--target=$CROSS" "--cuda-path=$(dirname "$(realpath "$NVCC")")/.." -Wno-unknown-cuda-version --offload-arch=sm_87 -fgpu-rdc -fPIC -c)
  "${clang[@]}" "$ROOT/tests/scenarios/state.cu" -o common.o
  "${clang[@]}" "$ROOT/tests/scenarios/inline-upload-guard.cu" -DLIBRARY=a -DNUMBER=1 -o a.o
  for_both cudasep-link $CROSS-g++ -shared %.o common.o -L. -lcudart -o lib%.so
  assert_equal "$(cross_reached)" "$APART"
}

@test "cudasep itself, built for AArch64, links and checks" {
  local libraries=$ROOT/.deps/aarch64
  [[ -f $libraries/usr/include/zstd.h ]] || skip "needs zstd, LZ4 and xxHash for AArch64 in .deps/aarch64"
  cross_objects inline-upload-guard -O0
  make -s -C "$ROOT" -j "$(nproc)" BUILD="$PWD/arm" CC=$CROSS-gcc AR=$CROSS-ar CFLAGS='-O0 -Werror' \
    PKG_CONFIG_SYSROOT_DIR="$libraries" PKG_CONFIG_LIBDIR="$libraries/usr/lib/$CROSS/pkgconfig"
  local emulated=(qemu-aarch64 -L "/usr/$CROSS" -E "LD_LIBRARY_PATH=$libraries/usr/lib/$CROSS")
  for_both "${emulated[@]}" arm/bin/cudasep-link $CROSS-g++ -shared %.o common.o -L. -lcudart -o lib%.so
  assert_equal "$(cross_reached)" "$APART"
  "${emulated[@]}" arm/bin/cudasep check main --library-path . --library-path /usr/$CROSS/lib
}
