#!/usr/bin/env bats
# Link lines as real builds write them.
load fixture

@test "an archive by -l, -l:, a linker option, or any suffix" {
  cp libcommon.a common.bundle
  cp common.o common.o.1
  nvcc_fails interposed -L. -lcommon
  for spelling in "-L. -lcommon" "-L. -l:libcommon.a" "--library-path=. --library common" "-Wl,-L,.,--library=common" \
    "-Xlinker libcommon.a" common.bundle common.o.1 "-L nowhere,. -lm,common"; do
    # shellcheck disable=SC2086 # several words
    shared cudasep-cc $spelling
    both_work
  done
}

@test "a library that only LIBRARY_PATH leads to" {
  mkdir elsewhere
  mv libcommon.a elsewhere
  export LIBRARY_PATH=$PWD/elsewhere
  cured interposed -lcommon
}

# bats test_tags=slow
@test "archives that repeat, in nested groups" {
  cp libcommon.a libcopy.a
  cured "Multiple definition" libcommon.a -Xlinker --start-group,--start-group libcopy.a libcommon.a -Xlinker --end-group,--end-group
}

@test "a thin archive in another folder, and one that holds an ordinary archive" {
  mkdir sub
  mv common.o sub
  (cd sub && ar rcsT libthin.a common.o && ar rcsT libnested.a ../libcommon.a)
  cured "Undefined reference" -Xlinker sub/libthin.a
  shared cudasep-cc sub/libnested.a
  both_work
}

@test "an archive with a device link of its own, taken whole or not" {
  "$NVCC" -arch="$ARCH" -dlink -Xcompiler -fPIC common.o -o common.dlink.o
  ar rs libcommon.a common.dlink.o
  cured "Undefined reference" libcommon.a
  shared cudasep-cc --whole-archive libcommon.a --no-whole-archive
  both_work
}

@test "an archive's own device link stays where nothing else needs its device code" {
  for_both "$NVCC" -arch="$ARCH" -dlink -Xcompiler -fPIC %.o common.o -o %.dlink.o
  for_both ar rcs %.a %.o common.o %.dlink.o
  CUDASEP_NVCC=/nonexistent host_linked cudasep-link g++ -u run_% %.a
  both_work
}

@test "--whole-archive with no loose object" {
  for_both ar rcs %.a %.o common.o
  for_both cudasep-cc -cudart shared -shared -Wl,--whole-archive %.a -Wl,--no-whole-archive -o lib%.so
  both_work
}

@test "-l finds a shared library, and the device code is in the archive beside it" {
  cudasep-cc -cudart shared -shared common.o -o libcommon.so
  cured "Undefined reference" -L. -lcommon
}

@test "a linker script that poses as a library" {
  mv libcommon.a 'real common.a'
  printf '/* GNU ld script */\r\nGROUP ( "real common.a" AS_NEEDED ( -lm ) )\r\n' > libcommon.so
  cured "Undefined reference" -L. -lcommon
}

@test "a linker script that names objects which must be changed" {
  plain_objects
  for_both cudasep-cc -dlink %.o common.o -o %.dlink.o
  for name in a b; do echo "GROUP($name.o $name.dlink.o libcommon.a AS_NEEDED(-lm))" > $name.ld; done
  ar rcs libcommon.a common.o
  host_linked cudasep-link --cudasep-symbol-prefix=renamed g++ %.ld
  assert_contains "$(nm liba.so)" renamed__fatbinwrap
  both_work
}

@test "-l passes over an archive for another processor" {
  mkdir other
  cp common.o other
  printf '\x15\x00' | dd of=other/common.o bs=1 seek=18 conv=notrunc status=none
  ar rcs other/libcommon.a other/common.o
  shared cudasep-cc -Lother -L. -lcommon
  both_work
}

@test "response files: nested, quoted, CRLF, with a byte-order mark" {
  mkdir 'my objects'
  mv common.o 'my objects/it'"'"'s.o'
  echo 'int helper;' | cc -shared -fPIC -x c - -o libhelper.so.1
  printf '\xef\xbb\xbf@inner.rsp\r\n'"'libhelper.so.1'"'\r\n' > outer.rsp
  printf '"my objects/it'"'"'s.o"\r\n' > inner.rsp
  cured "Don't know what to do" @outer.rsp
  printf -- '-optf inner.rsp\r\n' > options
  shared cudasep-cc --options-file options
  both_work
  shared cudasep-cc -Wl,@inner.rsp
  both_work
}

@test "NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS count, once" {
  NVCC_PREPEND_FLAGS="-L." NVCC_APPEND_FLAGS="-lcommon -Xlinker -rpath=/once" cured interposed
  assert_equal "$(readelf -d liba.so | grep -o '\[/once.*')" "[/once]"
}

@test "host flags, and nvcc's commas and backslashes" {
  # shellcheck disable=SC2016 # for the loader
  cured "Unknown option" common.o -fPIC -pthread -Wl,-z,defs '-Xcompiler=-Wl\,-soname\,lib%.so' -Xlinker '-rpath,$ORIGIN/x' -Xlinker '-rpath,\$ORIGIN/y'
  # shellcheck disable=SC2016
  assert_contains "$(readelf -d liba.so)" '[$ORIGIN/x:$ORIGIN/y]'
  assert_contains "$(readelf -d liba.so)" "soname: [liba.so]"
}

# shellcheck disable=SC2016 # for nvcc's shell, and for the loader
@test "a variable in a host option is expanded as by nvcc, the loader's names stay, and no command runs" {
  export PLACE=/place
  local flags=(-Xcompiler '-Wl\,-rpath=$PLACE/a,-Wl\,-rpath=/b${UNSET_HERE}' -Xlinker '-rpath=/c,-rpath=$PLACE'
    -Xcompiler '-Wl\,-rpath=\\$ORIGIN/d')
  for tool in "$NVCC" cudasep-cc; do
    "$tool" -arch="$ARCH" -shared a.o common.o "${flags[@]}" -o liba.so
    assert_equal "$(readelf -d liba.so | sed -n 's/.*PATH.*\[\(.*\)\]/\1/p' | tr : '\n' | LC_ALL=C sort | xargs)" '$ORIGIN/d $PLACE /b /c /place/a'
  done
  cudasep-cc -shared a.o common.o -Xcompiler '-Wl\,-rpath=$ORIGIN$PLACE' -o liba.so
  assert_contains "$(readelf -d liba.so)" '[$ORIGIN/place]'
  refused "cannot be expanded" -- cudasep-cc -shared a.o common.o -Xcompiler '-L${PLACE' -o out.so
  refused "does not run" -- cudasep-cc -shared a.o common.o -Xcompiler '-L$(touch hit)' -o out.so
  refused "does not run" -- cudasep-cc -shared a.o common.o -Xlinker '-L`touch hit`' -o out.so
}

@test "file names are never shell text" {
  # shellcheck disable=SC2016 # that is the point
  local odd='x $(touch hit) `touch hit`; "q", z'
  mkdir "$odd"
  mv common.o "$odd/$odd.o"
  cudasep-cc -shared -cudart shared a.o "$odd/$odd.o" -o "$odd/$odd.so"
  cudasep-cc -dlink b.o "$odd/$odd.o" -o "$odd/$odd.dlink.o"
  cudasep-link g++ -shared b.o "$odd/$odd.o" "$odd/$odd.dlink.o" "${CUDART_SHARED[@]}" -o libb.so
  cp "$odd/$odd.so" liba.so
  both_work
  [[ ! -e hit ]]
}

# bats test_tags=slow
@test "a TMPDIR with spaces and a comma" {
  mkdir "$TMPDIR/a b" "$TMPDIR/c,d"
  for folder in "$TMPDIR/a b" "$TMPDIR/c,d"; do
    TMPDIR=$folder shared cudasep-cc libcommon.a
    both_work
  done
}

@test "sources and objects in one step, and -run" {
  cudasep-cc -arch="$ARCH" -rdc=true -cudart shared -fPIC -shared a.o "$EXAMPLE/common.cu" -o liba.so
  run -0 recorded cudasep-cc -cudart shared "$ROOT/tests/scenarios/main.cpp" b.o common.o -L. -la -o main -run
  assert_contains "$output" "launch main"
  launches_from liba.so main
}

@test "a cubin or PTX among the inputs" {
  for form in cubin ptx; do
    "$NVCC" -arch="$ARCH" -rdc=true -$form "$EXAMPLE/common.cu"
    shared cudasep-cc common.$form
    both_work
  done
}

@test "nvcc's linker script for large images" {
  cured interposed common.o -hls use-lcs
}

@test "a library that nvcc linked comes before the archive with the same module, for every linker" {
  "$NVCC" -arch="$ARCH" -cudart shared -shared common.o -o libplain.so
  for linker in bfd gold lld mold; do
    command -v ld.$linker > /dev/null || continue
    host_linked cudasep-link g++ -fuse-ld=$linker %.o ./libplain.so libcommon.a
    both_work
  done
}

@test "a bare -dlink needs neither -fPIC nor an architecture" {
  for_both "$NVCC" -dlink %.o common.o -o %.dlink.o 2> /dev/null
  run -1 grep -q compute_b b.dlink.o
  for_both cudasep-cc -dlink %.o common.o -o %.dlink.o
  host_linked g++ %.o common.o %.dlink.o
  both_work
}

@test "a program device-links an archive whose members a library, named first, also holds" {
  cudasep-cc -dlink a.o libcommon.a -o a.dlink.o
  g++ -shared a.o a.dlink.o libcommon.a "${CUDART_SHARED[@]}" -o liba.so
  cudasep-cc -dlink b.o libcommon.a -o main.dlink.o
  g++ main.o b.o -L. -la main.dlink.o libcommon.a "${CUDART_SHARED[@]}" -o main
  launches_from liba.so main
}

@test "cudasep-link adds the missing device link, for any driver" {
  host_linked gcc %.o libcommon.a
  run ! g++ main.o -L. -la -lb -o main
  assert_contains "$output" "undefined reference to \`__cudaRegisterLinkedBinary"
  for driver in gcc g++ clang++ gfortran "ccache g++" ld; do
    command -v "${driver% *}" > /dev/null || continue
    # shellcheck disable=SC2086 # a launcher and a driver
    if [[ $driver == ld ]]; then
      for_both cudasep-link ld -shared %.o libcommon.a -L"$CUDA_LIB" -lcudart "$(cc -print-file-name=crtbeginS.o)" \
        "$(cc -print-file-name=libc_nonshared.a)" "$(cc -print-file-name=crtendS.o)" -o lib%.so
    else
      host_linked cudasep-link $driver %.o libcommon.a
    fi
    both_work
  done
}

@test "cudasep-link sees what a source on its line needs from an archive" {
  ar rcs all.a a.o b.o common.o
  cudasep-link g++ "$ROOT/tests/scenarios/main.cpp" all.a "${CUDART_SHARED[@]}" -o main
  launches_from main main
}

@test "cudasep-cc takes every module of an archive, as nvcc does; cudasep-link only those needed, as ld does" {
  ar rs libcommon.a b.o
  cudasep-cc -shared a.o libcommon.a -o all.so
  cudasep-link g++ -shared a.o libcommon.a -o needed.so
  assert_contains "$(exports all.so)" run_b
  refute_contains "$(exports needed.so)" run_b
}

@test "an unused member that cannot link is left out, with a warning" {
  module broken.o <<< '__device__ int nowhere(); __global__ void unused(int *out) { *out = nowhere(); }
void launch_unused() { unused<<<1, 1>>>(nullptr); }'
  ar rs libcommon.a broken.o
  nvcc_fails "Undefined reference to '_Z7nowherev'" libcommon.a
  run -0 shared cudasep-cc libcommon.a
  assert_contains "$output" "archive members that nothing uses were left out"
  both_work
}

@test "an unused member that repeats a host symbol is left out" {
  module twin.o <<< 'extern "C" int run_a() { return 0; } extern "C" int run_b() { return 0; }'
  ar rs libcommon.a twin.o
  cured "multiple definition" libcommon.a
}

@test "a module that the linker takes unforeseen is found, and linked after all" {
  ar rcs extra.a b.o
  printf '#!/bin/sh\nexec g++ -u run_b "$@"\n' > wrapper
  chmod +x wrapper
  cudasep-link ./wrapper -shared a.o common.o extra.a "${CUDART_SHARED[@]}" -o liba.so
  g++ main.o -L. -la -o main
  launches_from liba.so liba.so
}

@test "--dependency-file names the output, and no temporary file" {
  cudasep-link g++ -shared a.o libcommon.a -Wl,--dependency-file=link.d -o liba.so
  assert_equal "$(head -c 8 link.d)" "liba.so:"
  refute_contains "$(cat link.d)" .cudasep-
  assert_contains "$(cat link.d)" libcommon.a
}
