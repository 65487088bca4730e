# shellcheck shell=bash disable=SC2034 # sourced by examples/run
about="one device function is linked into two shared libraries"

plain() {
  step nvcc -arch="$ARCH" -dc -Xcompiler -fPIC "$HERE"/{common,a,b}.cu
  step nvcc -arch="$ARCH" -shared common.o a.o -cudart shared -o liba.so
  step nvcc -arch="$ARCH" -shared common.o b.o -cudart shared -o libb.so
  step g++ "$HERE/main.cpp" -L. -la -lb -o main
  launches ./main
}

cured() {
  rm liba.so libb.so
  step make --no-print-directory -C "$HERE" CUDASEP_ARCHS="${ARCH#sm_}" CUDASEP_BUILD="$PWD/build"
  launches build/bin/main
}
