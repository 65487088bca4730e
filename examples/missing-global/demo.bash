# shellcheck shell=bash disable=SC2034 # sourced by examples/run
about="cuModuleGetGlobal does not find a variable that is plainly there (error 500)"

plain() {
  step nvcc -arch="$ARCH" -cubin "$HERE/settings.cu" -o settings.cubin
  step nvcc -arch="$ARCH" -cudart none "$HERE/main.c" -lcuda -o main
  on_gpu ./main settings.cubin threshold
}

cured() {
  attempt cudasep inspect --find threshold settings.cubin
  on_gpu ./main settings.cubin _ZN8settings9thresholdE
}
