# shellcheck shell=bash
# The ways to build a scenario, and the judge of the result.
#
#   recipe           compiles    device-links  links
#   nvcc             nvcc        nvcc          g++
#   nvcc-one-step-*  nvcc                      nvcc -cudart shared or static
#   one-step-shared  cudasep-cc                cudasep-cc -cudart shared
#   one-step-static  cudasep-cc                cudasep-cc -cudart static
#   dlink            cudasep-cc  cudasep-cc    g++
#   link             cudasep-cc  cudasep-cc    cudasep-link g++
#   link-alone       nvcc                      cudasep-link g++
#   relink           nvcc        nvcc          cudasep-link g++
#
# A test may set HOST (the host compiler), LINKER (for -fuse-ld), STANDARD and the array COMPILE_FLAGS.
RECIPES=(one-step-static dlink)
[[ ! ${CUDASEP_ALL_TESTS-} ]] || RECIPES+=(one-step-shared link link-alone)
HOST=g++
LINKER=bfd
COMPILE_FLAGS=()
STANDARD=c++11 # the headers that nvcc always includes compile a quarter faster so

choose_driver() {
  case $RECIPE in
    nvcc* | link-alone | relink) DRIVER=(nvcc) ;;
    *) DRIVER=(cudasep-cc) ;;
  esac
  DRIVER+=(-ccbin "$HOST" -arch="$ARCH" -Xcompiler -fPIC)
}

# object OUT SOURCE [FLAGS...]
object() {
  if [[ $2 == *.cu ]]; then
    compile_once "$1" "${DRIVER[@]}" -dc -std="$STANDARD" "${COMPILE_FLAGS[@]}" "${@:2}"
  else
    compile_once "$1" nvcc -ccbin "$HOST" -arch="$ARCH" -c -Xcompiler -fPIC "${@:2}"
  fi
}

# _link OUT INPUT... [-- HOST FLAGS...]. An input is an object, an archive, or whole:ARCHIVE.
_link() {
  local output=$1 device=() host=() runtime=()
  shift
  for (( ; $#; )); do
    case $1 in
      --) shift && break ;;
      whole:*) device+=("${1#*:}") host+=(-Xlinker --whole-archive -Xlinker "${1#*:}" -Xlinker --no-whole-archive) ;;
      main.o | hook.o) host+=("$1") ;;
      *) device+=("$1") host+=("$1") ;;
    esac
    shift
  done
  if [[ $RECIPE == *one-step-* ]]; then
    runtime=(-cudart "${RECIPE##*-}")
    if [[ $RECIPE == *-static ]] && ! have_gpu; then recorder_link_flags; runtime+=("${RECORDER_LINK_FLAGS[@]}"); fi
    "${DRIVER[@]}" -Xcompiler "-fuse-ld=$LINKER" "${host[@]}" "$@" "${runtime[@]}" -o "$output"
    return
  fi
  if [[ $RECIPE != link-alone ]] && ((${#device[@]})); then
    compile_once "$output.dlink.o" "${DRIVER[@]}" -dlink "${device[@]}"
    host=("$output.dlink.o" "${host[@]}")
  fi
  host=("$HOST" "-fuse-ld=$LINKER" "${host[@]}" "$@" "${CUDART_SHARED[@]}" -o "$output")
  if [[ $RECIPE == nvcc || $RECIPE == dlink ]]; then "${host[@]}"; else cudasep-link "${host[@]}"; fi
}

# library NAME INPUT...
library() { _link "lib$1.so" "${@:2}" -- -shared; }

# program SOURCE [INPUT...] -- [HOST FLAGS...]
program() { object main.o "$1" && _link main main.o "${@:2}" -L.; }

# expect ON-A-GPU RECORDED. The second is the output when no kernel runs, "via", and the images reached.
expect() { if have_gpu; then EXPECTED=$1; else EXPECTED=$2; fi; }

# outcome PROGRAM: what it does, in the form that `expect` takes.
outcome() {
  local images command=(env "LD_LIBRARY_PATH=.:$CUDA_LIB:${LD_LIBRARY_PATH-}" timeout 60 "$1")
  if have_gpu; then
    "${command[@]}" || echo "status $?"
  else
    images=$(reached "${command[@]}") || echo "status $?"
    echo "$(< "$RECORDED_OUTPUT") via $images"
  fi
}

# build SCENARIO RECIPE: in a new folder, which becomes the working directory.
build() {
  RECIPE=$2
  echo "$1: $RECIPE, CUDA $CUDA_RELEASE, $HOST, $LINKER"
  cd "$(mktemp -d "$BATS_TEST_TMPDIR/$1.$RECIPE.XXX")" || return
  choose_driver
  "$1"
}

# holds SCENARIO [RECIPE...]: by default with those in RECIPES.
holds() {
  local scenario=$1 recipe
  shift
  (($#)) || set -- "${RECIPES[@]}"
  for recipe; do
    build "$scenario" "$recipe"
    assert_equal "$(outcome ./main)" "$EXPECTED"
  done
}

# fails SCENARIO RECIPE: it builds, and then does the wrong thing.
fails() {
  build "$@"
  assert_differs "$(outcome ./main)" "$EXPECTED"
  # 126 and 127 mean that it never started.
  refute_contains "ran: $(outcome ./main)" "status 126"
  refute_contains "ran: $(outcome ./main)" "status 127"
}

# cured SCENARIO [RECIPE...]
cured() {
  fails "$1" nvcc
  holds "$@"
}
