# shellcheck shell=bash disable=SC2034 # sourced by examples/run
about="each static runtime has its own last error, so a caller misses its library's failed launch"

# build_with COMPILER FLAGS...
build_with() {
  step "$@" -arch="$ARCH" -rdc=true -shared -Xcompiler -fPIC "$HERE/library.cu" -o liblaunch.so
  step "$@" -arch="$ARCH" "$HERE/main.cpp" -L. -llaunch -o main
  with_runtime ./main
}

plain() { build_with nvcc "${RECORDER_LINK_FLAGS[@]}"; }

cured() {
  step cudasep check main
  build_with cudasep-cc -cudart shared
}
