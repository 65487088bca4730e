#!/usr/bin/env bats
# A wrapped command gives the files, the status and the messages of the command alone.
# shellcheck disable=SC2016 # the scripts are in single quotes
load fixture

script() { printf '#!/bin/sh\n%s\n' "$2" > "$1" && chmod +x "$1"; }

# entry.o calls run_a, which lies with its device code in hidden/libparts.a.
hidden_archive() {
  mkdir hidden
  ar rcs hidden/libparts.a a.o common.o
  echo 'int run_a(void); int entry(void) { return run_a(); }' | cc -fPIC -x c -c - -o entry.o
}

# is_device_linked COMMAND...: alone it leaves a registrar undefined, and behind cudasep-link it does not.
is_device_linked() {
  "$@" "${CUDART_SHARED[@]}" -shared -o libout.so
  assert_contains "$(nm -Du libout.so)" __cudaRegisterLinkedBinary
  cudasep-link "$@" "${CUDART_SHARED[@]}" -shared -o libout.so
  refute_contains "$(nm -Du libout.so)" __cudaRegisterLinkedBinary
}

@test "an archive that only the driver, a wrapper or the linker knows of" {
  hidden_archive
  is_device_linked g++ -Bhidden entry.o -lparts
  script adds-folder 'exec g++ "$@" -Lhidden'
  is_device_linked ./adds-folder entry.o -lparts
  script adds-library 'exec g++ "$@" -Lhidden -lparts'
  is_device_linked ./adds-library entry.o
  mkdir tools
  script tools/ld 'exec ld.bfd "$@" hidden/libparts.a'
  is_device_linked g++ -Btools entry.o
}

@test "LIBRARY_PATH comes before -Wl,-L, as it does for gcc" {
  hidden_archive
  mkdir decoy
  ar rcs decoy/libparts.a b.o
  LIBRARY_PATH=$PWD/hidden is_device_linked g++ entry.o -Wl,-Ldecoy -lparts
  refute_contains "$(exports libout.so)" run_b
}

@test "members that an option or the kind of linker pulls in" {
  need ld.lld
  hidden_archive
  is_device_linked g++ -fuse-ld=lld hidden/libparts.a entry.o
  is_device_linked g++ -fuse-ld=lld '-Wl,--undefined-glob=run_*' hidden/libparts.a
  echo 'int main() {}' | g++ -x c++ -c - -o empty.o
  cudasep-link g++ empty.o -Wl,--defsym=alias=run_a hidden/libparts.a "${CUDART_SHARED[@]}" -o main
  cudasep check main
}

@test "a registrar that cannot be served is an error, and leaves no output" {
  echo 'void __cudaRegisterLinkedBinary_1_4_x_cu_1(void); void call(void) { __cudaRegisterLinkedBinary_1_4_x_cu_1(); }' |
    cc -fPIC -x c -c - -o caller.o
  refused "the module of x_cu" -- cudasep-link g++ -shared caller.o -o libout.so
  cudasep-link --cudasep-role=deferred g++ -shared caller.o -o libout.so
}

@test "a partial link, in any spelling, and a link that only prints, run unchanged" {
  for option in -r -Wl,-r -Wl,-i -Wl,-Ur -Wl,--relocatable; do
    g++ -nostdlib -no-pie $option a.o common.o -o plain.o
    cudasep-link g++ -nostdlib -no-pie $option a.o common.o -o wrapped.o
    cmp plain.o wrapped.o
  done
  run -0 cudasep-link g++ -shared a.o common.o -Wl,--version -o nothing.so
  assert_contains "$output" "GNU ld"
  [[ ! -e nothing.so ]]
}

@test "no temporary name gets into a map, a dependency file or the library" {
  need ld.lld
  echo 'V1 { global: run_a; local: *; };' > exports.map
  "$NVCC" -arch="$ARCH" -dlink -Xcompiler -fPIC a.o common.o -o old.dlink.o
  for linker in bfd gold lld; do
    cudasep-link --cudasep-symbol-prefix=p g++ -fuse-ld=$linker -shared a.o old.dlink.o libcommon.a -o liba.so \
      -Wl,--version-script=exports.map,-Map=liba.map,--dependency-file=liba.d
    run -1 grep -al 'cudasep-[A-Za-z0-9]\{6\}/' liba.so liba.map liba.d
    for input in a.o old.dlink.o libcommon.a; do assert_contains "$(< liba.d)" " $input"; done
    assert_contains "$(< liba.map)" "libcommon.a(common.o)"
  done
}

@test "the linker's messages name the output, and not its temporary file" {
  echo 'int nowhere(void); int call(void) { return nowhere(); }' > call.c
  gcc -fPIC -c call.c
  echo '__attribute__((visibility("hidden"))) int nowhere(void) { return 0; }' > hidden.c
  gcc -fPIC -c hidden.c
  gcc -shared call.o -o libcall.so
  echo 'int call(void); int main(void) { return call(); }' > caller.c
  gcc -c caller.c
  run -1 cudasep-link g++ -fuse-ld=bfd caller.o hidden.o a.o common.o libcall.so "${CUDART_SHARED[@]}" -o program
  assert_contains "$output" ": program: hidden symbol"
}

@test "a link under the output's own name that fails puts the old output back" {
  echo old > liba.so
  refused nosuchlibrary -- cudasep-link g++ -shared a.o common.o -Wl,--print-map -lnosuchlibrary -o liba.so
  assert_equal "$(cat liba.so)" old
}

@test "sources on a link line leave the files that they leave without cudasep" {
  cp "$ROOT/tests/scenarios/main.cpp" .
  "$NVCC" -arch="$ARCH" -dlink a.o b.o common.o -o all.dlink.o
  for compiler in g++ clang++; do
    command -v $compiler > /dev/null || continue
    for side in plain wrapped; do
      rm -rf $side
      mkdir $side
      command=("$compiler" -Werror -g -gsplit-dwarf -ftest-coverage -MMD -static-libstdc++ ../main.cpp ../{a,b,common,all.dlink}.o)
      [[ $side == plain ]] || command=(cudasep-link "${command[@]}")
      env -C $side "${command[@]}" "${CUDART_SHARED[@]}" -o main
    done
    assert_equal "$(ls wrapped)" "$(ls plain)"
    cmp plain/main.d wrapped/main.d
  done
}

@test "-keep and -cubin name their files as nvcc does" {
  cp "$EXAMPLE"/{a.cu,common.cu,result.cuh} .
  cp common.o before.o
  cudasep-cc -arch="$ARCH" -dc -cubin common.cu
  cmp common.o before.o
  [[ -s common.cubin ]]
  for compiler in "$NVCC" cudasep-cc; do
    mkdir "kept-${compiler##*/}"
    "$compiler" -arch="$ARCH" -rdc=true -Xcompiler -fPIC -keep -keep-dir "kept-${compiler##*/}" -shared a.o common.cu -o liba.so
  done
  assert_equal "$(ls kept-cudasep-cc)" "$(ls kept-nvcc)"
}

@test "two compiles of one object at once both succeed" {
  cudasep-cc -arch="$ARCH" -dc "$EXAMPLE/common.cu" -o same.o &
  sleep 0.3
  cudasep-cc -arch="$ARCH" -dc "$EXAMPLE/common.cu" -o same.o
  wait $!
  assert_equal "$(echo same.o*)" same.o
}

@test "a module with no external name gets another id when a header differs, and the same in another checkout" {
  ((CUDA_MAJOR > 12)) || [[ $CUDA_RELEASE == 12.9 ]] || skip "needs -frandom-seed"
  fake_nvcc <<< '[[ $1 == --version ]] || { printf "%s\n" "$@" | grep random-seed; exit; }'
  for folder in one/float one/double other/float; do
    mkdir -p $folder
    echo '#include "config.h"' > "${folder%/*}/unit.cu"
    echo "using Real = ${folder#*/};" > $folder/config.h
    env -C $folder cudasep-cc -dc -I"$PWD/$folder" "$PWD/${folder%/*}/unit.cu" -o "$PWD/$folder/unit.o" > $folder/seed
  done
  assert_differs "$(< one/float/seed)" "$(< one/double/seed)"
  assert_equal "$(< one/float/seed)" "$(< other/float/seed)"
}

@test "any launcher may stand before the linker" {
  script launcher 'exec "$@"'
  script site-compiler 'exec g++ "$@"'
  for driver in "env A=1 g++" "nice -n 5 g++" "./launcher g++" "./launcher ./site-compiler"; do
    read -ra words <<< "$driver"
    host_linked cudasep-link "${words[@]}" %.o libcommon.a
    both_work
  done
}

@test "a C++ compiler that is a script over nvcc" {
  script site-cxx "exec '$NVCC' -forward-unknown-to-host-compiler -arch=$ARCH -cudart shared \"\$@\""
  for_both cudasep-link ./site-cxx -shared -fPIC %.o libcommon.a -o lib%.so
  both_work
}

@test "-cudart none leaves the device link out, as with nvcc" {
  for compiler in "$NVCC" cudasep-cc; do
    "$compiler" -arch="$ARCH" -cudart none -shared a.o common.o -lcudart -o liba.so
    assert_contains "$(nm -Du liba.so)" __cudaRegisterLinkedBinary
  done
}

@test "flags for the link alone do not reach the stub's compile" {
  need clang++
  shared cudasep-cc -ccbin clang++ -Xcompiler -Werror,-static-libstdc++,-Wl\\,-z\\,now common.o
  both_work
}

@test "a long file of options is passed on as one" {
  printf -- '-DPADDING_%s\n' $(seq 200000) > long.rsp
  fake_nvcc <<< 'echo "$1"; wc -l < "$2"'
  assert_equal "$(cudasep-cc @long.rsp -E x.cu | xargs)" "--options-file 200002"
}

@test "a TMPDIR that is gone does no harm, and a full one is named" {
  TMPDIR=$PWD/gone shared cudasep-cc common.o
  both_work
  unshare -rm true || skip "needs a mount namespace"
  mkdir small
  run ! unshare -rm sh -c 'mount -t tmpfs -o size=16k none small && TMPDIR=$PWD/small cudasep-cc -dlink a.o common.o -o out.o'
  assert_contains "$output" "is full"
}

@test "-v prints the commands that run" {
  run -0 cudasep-cc -v -shared a.o common.o -o liba.so
  for tool in nvlink fatbinary cudasep-stub.c device_link.o; do assert_contains "$output" $tool; done
}

@test "-static-libstdc++ and --defsym cost no second link" {
  script counting-g++ 'case "$*" in *-###*) ;; *-shared*) echo >> links ;; esac; exec g++ "$@"'
  cudasep-link ./counting-g++ -shared -static-libstdc++ -Wl,--defsym=alias=run_a a.o common.o -o liba.so
  assert_equal "$(wc -l < links)" 1
}

@test "of several jobservers, the last counts" {
  need strace
  mkfifo first last
  exec 7<> first 8<> last
  MAKEFLAGS="-j2 --jobserver-auth=fifo:$PWD/first --jobserver-auth=fifo:$PWD/last" \
    strace -o calls -e trace=openat cudasep-cc -dlink a.o common.o -o out.o
  assert_equal "$(grep -oE '/(first|last)"' calls)" '/last"'
}

# bats test_tags=slow
@test "more objects than a process can have mappings" {
  need ld.lld
  echo 'static int unused;' | cc -x c -c - -o unit.o
  perl -e 'open my $in, "<", "unit.o"; read $in, my $bytes, -s $in; mkdir "many";
    for (1 .. 66000) { open my $out, ">", "many/$_.o"; print $out $bytes; print "many/$_.o\n" }' > list
  cudasep-link g++ -fuse-ld=lld -shared @list a.o common.o -o liba.so
  refute_contains "$(nm -Du liba.so)" __cudaRegisterLinkedBinary
}
