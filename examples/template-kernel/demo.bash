# shellcheck shell=bash disable=SC2034 # sourced by examples/run
about="two libraries instantiate one template, and the second launches the first one's kernel"

build_with() {
  step "$1" -arch="$ARCH" -rdc=true -shared -Xcompiler -fPIC -cudart shared "$HERE/a.cu" -o liba.so
  step "$1" -arch="$ARCH" -rdc=true -shared -Xcompiler -fPIC -cudart shared "$HERE/b.cu" -o libb.so
  step g++ "$ROOT/examples/two-libraries/main.cpp" -L. -la -lb -o main
  launches ./main
}

plain() { build_with nvcc; }
cured() { build_with cudasep-cc; }
