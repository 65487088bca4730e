#!/usr/bin/env bats
# The one-word drivers, in the builds that need them. No line here names the CUDA or the C++ runtime.
# shellcheck disable=SC2016 # Make's own $
load judge

example_archive() {
  local name
  for name in a common; do compile_once $name.o cudasep-cc -arch="$ARCH" -dc -fPIC "$EXAMPLE/$name.cu"; done
  ar rcs libkernels.a a.o common.o
  expect 579 "0 via main"
}

two_libraries_by_make() {
  copy_example .
  printf '%s\n' 'main: main.cpp liba.so libb.so ; $(CXX) $< -L. -la -lb -o $@' \
    "lib%.so: %.o common.o ; $1 -shared -Wl,-z,defs \$^ -o \$@" \
    "%.o: %.cu ; nvcc -ccbin \$(CXX) -arch=$ARCH -Xcompiler -fPIC -dc \$< -o \$@" '.SECONDARY:' > Makefile
}

@test "plain Make, which hands its compiler to -ccbin; two words fail there" {
  two_libraries_by_make '$(CXX)'
  run ! make CXX='cudasep-link g++'
  make CXX=cudasep-g++
  works ./main
}

@test "a literal g++, through the shim's host folder" {
  two_libraries_by_make g++
  "$ROOT/install.sh" --programs "$CUDASEP_BIN" --prefix tools
  run ! make
  PATH=$PWD/tools/share/cudasep/shim/host:$PATH make
  works ./main
}

@test "any compiler, by a link named after it" {
  example_archive
  echo 'int run_a(void); int printf(const char *, ...); int main(void) { printf("%d", run_a()); }' > main.c
  mkdir bin
  printf '#!/bin/sh\nexec gcc "$@"\n' > bin/site-cc
  chmod +x bin/site-cc
  ln -s "$CUDASEP_BIN/cudasep-link" bin/cudasep-site-cc
  PATH=$PWD/bin:$PATH cudasep-site-cc main.c libkernels.a -o main
  works ./main
  run ! bin/cudasep-site-cc main.c libkernels.a -o main
  assert_contains "$output" "stands for site-cc, which is not on PATH"
}

# bats test_tags=slow
@test "autotools, with libtool and a Fortran program" {
  need autoreconf libtoolize gfortran
  cp -r "$BATS_TEST_DIRNAME/autotools/." .
  copy_example .
  autoreconf -i
  ./configure -q CC=cudasep-gcc FC=cudasep-gfortran NVCC="cudasep-cc -arch=$ARCH"
  make -s
  LD_LIBRARY_PATH=.libs works .libs/main
}

@test "cargo" {
  need cargo
  example_archive
  mkdir src
  printf '[package]\nname = "main"\nversion = "0.1.0"\n' > Cargo.toml
  echo '#[link(name = "kernels", kind = "static")] extern "C" { fn run_a() -> i32; }
fn main() { print!("{}", unsafe { run_a() }) }' > src/main.rs
  RUSTFLAGS="-L $PWD" run ! cargo build --offline
  RUSTFLAGS="-L $PWD -C linker=cudasep-gcc" cargo build --offline
  works target/debug/main
}

@test "cgo" {
  need go
  example_archive
  printf '%s\n' 'package main' '// #cgo LDFLAGS: -L${SRCDIR} -lkernels' '// int run_a(void);' 'import "C"' 'import "fmt"' \
    'func main() { fmt.Print(C.run_a()) }' > main.go
  export GOCACHE=$BATS_TEST_TMPDIR/go
  CC=cudasep-gcc go build -o main main.go
  works ./main
}
