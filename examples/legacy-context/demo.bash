# shellcheck shell=bash disable=SC2034 # sourced by examples/run
about="a context from the unversioned cuCtxCreate cannot load PTX that calls printf (error 200)"

plain() {
  step nvcc -arch="$ARCH" -ptx "$HERE/greet.cu" -o greet.ptx
  step cc -DCREATE_CONTEXT='"cuCtxCreate"' "$HERE/main.c" -ldl -o main
  on_gpu ./main
}

cured() {
  step cudasep check main
  step cc -DCREATE_CONTEXT='"cuCtxCreate_v2"' "$HERE/main.c" -ldl -o main
  step cudasep check main
  on_gpu ./main
}
