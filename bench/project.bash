# shellcheck shell=bash
# What the benchmarks of cudasep.mk share. CUDASEP_BIN names the programs (default: build/bin).

ROOT=$(realpath "${BASH_SOURCE[0]%/*}/..")
CUDASEP_BIN=$(realpath "${CUDASEP_BIN:-$ROOT/build/bin}")
export CUDASEP_BIN
# shellcheck disable=SC2034 # for the benchmarks
INCLUDE_LINE="include ${ROOT// /\\ }/mk/cudasep.mk"
JOBS=${JOBS:-$(nproc)}
unset MAKEFLAGS MAKELEVEL

# enter_folder [FOLDER]: with no FOLDER, a temporary one.
enter_folder() {
  FOLDER=${1:-$(mktemp -d)}
  (($#)) || trap 'rm -rf "$FOLDER"' EXIT
  mkdir -p "$FOLDER" && cd "$FOLDER" || return
}

# quietly COMMAND...: shows the output only on failure.
quietly() {
  "$@" > log 2>&1 || {
    tail -n 30 log >&2
    return 1
  }
}

# timed LABEL COMMAND...
timed() {
  local TIMEFORMAT="$1: %2R s (user %2U s, system %2S s)"
  time quietly "${@:2}"
}

describe_machine() {
  echo "$(nproc) cores,$(sed -n '/^model name/{s/.*://p;q}' /proc/cpuinfo), -j$JOBS"
  make --version | sed -n 1p
  cmake --version | sed -n 1p
  nvcc --version | sed -n '/release/p'
}
