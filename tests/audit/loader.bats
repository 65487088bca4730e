#!/usr/bin/env bats
# check finds the libraries that the loader finds, in its order.
# shellcheck disable=SC2016 # $ORIGIN is for the loader
load audit

# host_library PATH [FLAGS...]
host_library() {
  mkdir -p "$(dirname "$1")"
  cc -shared -x c /dev/null -x none -Wl,--no-as-needed,-soname,"${1##*/}" "${@:2}" -o "$1"
}

host_program() { echo 'int main(void) {}' | cc -x c - -x none -Wl,--no-as-needed,--allow-shlib-undefined "$@" -o main; }

# as_the_loader PROGRAM. The loader lists itself out of order.
as_the_loader() {
  need jq
  assert_equal "$(cudasep check --json "$1" | jq -r '.files[1:][]' | grep -v /ld-linux | xargs -d '\n' realpath)" \
    "$(LD_TRACE_LOADED_OBJECTS=1 "$1" | sed -n 's/^\t\(.* => \)\?\(.*\) (0x.*/\2/p' | grep -v '/ld-linux\|vdso' | xargs -d '\n' realpath)"
}

two_copies() {
  for folder in one 'two words' three; do
    host_library "$folder/libleaf.so" -lm
    host_library "$folder/libmiddle.so" "$folder/libleaf.so"
  done
}

@test "RPATH comes before LD_LIBRARY_PATH, and serves the libraries' libraries too" {
  two_copies
  host_program one/libmiddle.so -Wl,--disable-new-dtags,-rpath,'$ORIGIN/two words'
  LD_LIBRARY_PATH=one as_the_loader ./main
  assert_contains "$(cudasep check --json main)" '"two words/libleaf.so"'
}

@test "RUNPATH comes after LD_LIBRARY_PATH, and serves only its own file" {
  two_copies
  host_program one/libmiddle.so -Wl,--enable-new-dtags,-rpath,'${ORIGIN}/three'
  LD_LIBRARY_PATH='/nowhere;one' as_the_loader ./main
  run -2 cudasep check main
  assert_contains "$output" "cannot find libleaf.so, which three/libmiddle.so needs"
  run -0 cudasep check --library-path one main
}

@test "a program's origin is past its symbolic link" {
  two_copies
  host_program one/libleaf.so -Wl,-rpath,'$ORIGIN/one'
  mkdir bin
  ln -s ../main bin/link
  as_the_loader bin/link
}

@test "cycles, paths as names, and libraries for another processor" {
  host_library libfirst.so
  host_library libsecond.so libfirst.so
  host_library new/libfirst.so libsecond.so
  mv new/libfirst.so .
  mkdir other
  cp libfirst.so other
  printf '\x28' | dd of=other/libfirst.so bs=1 seek=18 conv=notrunc status=none
  cc -shared -x c /dev/null -o new/unnamed.so
  host_program libfirst.so new/unnamed.so
  LD_LIBRARY_PATH=other: as_the_loader ./main
}

@test "a library that is named needs no search path" {
  host_library lib/libleaf.so
  host_program lib/libleaf.so
  run -2 cudasep check main
  run -0 cudasep check main lib/libleaf.so
}

@test "a missing library of NVIDIA's is only a note" {
  host_library gone/libcudnn.so.0
  host_program gone/libcudnn.so.0
  run -0 cudasep check main
  assert_contains "$output" "libcudnn.so.0 cannot be found [library-not-found]"
}

@test "nothing is run" {
  echo '#include <stdio.h>
    __attribute__((constructor)) static void start(void) { fopen("ran", "w"); }' > start.c
  host_library libstart.so -fPIC start.c
  host_program libstart.so
  for command in check graph inspect; do cudasep $command main > /dev/null; done
  [[ ! -e ran ]]
  ./main
  [[ -e ran ]]
}

@test "with -z nodefaultlib, the cache still serves for libraries outside the default folders" {
  local path
  path=$(PATH=$PATH:/sbin ldconfig -p | sed -n 's|.* => ||p' | grep -v '^\(/usr\)\?/lib\|libcuda\|libnv' | head -n 1)
  [[ $path ]] || skip "needs a library in ld.so.cache, outside /lib and /usr/lib"
  cc -shared -nostdlib -x c /dev/null -x none -Wl,--no-as-needed,-z,nodefaultlib "$path" -o libuser.so
  unset LD_LIBRARY_PATH
  run cudasep check libuser.so
  refute_contains "$output" "$(readelf -d libuser.so | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p') cannot be found"
}
