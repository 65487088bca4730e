# shellcheck shell=bash disable=SC2034 # sourced by examples/run
about="two libraries with cudart_static give their registration symbols the same names"

sources=$ROOT/examples/two-libraries
link=(-arch="$ARCH" -shared -cudart static "${RECORDER_LINK_FLAGS[@]}" common.o)

common_symbols() { nm -A --defined-only liba.so libb.so | grep -E ' [a-z]*__cudaRegisterLinkedBinary.*common'; }

plain() {
  step nvcc -arch="$ARCH" -dc -Xcompiler -fPIC "$sources"/{common,a,b}.cu
  step nvcc "${link[@]}" a.o -o liba.so
  step nvcc "${link[@]}" b.o -o libb.so
  step g++ "$sources/main.cpp" -L. -la -lb -o main
  step common_symbols
  launches ./main
}

cured() {
  step cudasep-cc --cudasep-symbol-prefix=alpha "${link[@]}" a.o -o liba.so
  step cudasep-cc --cudasep-symbol-prefix=beta "${link[@]}" b.o -o libb.so
  step common_symbols
  launches ./main
}
