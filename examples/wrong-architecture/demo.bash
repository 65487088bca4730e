# shellcheck shell=bash disable=SC2034 # sourced by examples/run
about="a plugin has no code for the GPU, which nothing says until its first launch"

# Machine code runs only within its major version.
if [[ $ARCH == sm_8? ]]; then other=90; else other=80; fi
sources=("$ROOT"/examples/two-libraries/{a,common}.cu)
plugin=(-rdc=true -shared -Xcompiler -fPIC "${sources[@]}" -o plugin.so)

plain() {
  step g++ "$HERE/host.cpp" -ldl -o host
  step nvcc -gencode "arch=compute_$other,code=sm_$other" "${plugin[@]}"
  on_gpu ./host
}

cured() {
  attempt cudasep check --gpu "$ARCH" plugin.so
  step cudasep-cc -arch="$ARCH" "${plugin[@]}"
  step cudasep check --gpu "$ARCH" plugin.so
  on_gpu ./host
}
