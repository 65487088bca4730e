# shellcheck shell=bash
# What the benchmarks of the programs share. Each takes a FOLDER, which keeps its compiled inputs from run to
# run, and the names of the parts to run. RUNS is the number of rounds. CUDASEP_BIN names the programs.
set -euo pipefail
bench=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
PATH=$(realpath "${CUDASEP_BIN:-$bench/../build/bin}"):$PATH
RUNS=${RUNS:-11}
# shellcheck disable=SC2034 # for the benchmarks
libraries=$(nvcc --dryrun none.o 2>&1 | sed -n 's/^#\$ LIBRARIES=.*[" ]-L\([^"]*\).*/\1/p')
declare -A micros

# run_parts "DEFAULT PARTS" FOLDER [PART]...
run_parts() {
  local parts=${*:3} part
  mkdir -p "${2:?usage: $0 FOLDER [PART]...}" && cd "$2"
  export CUDASEP_CACHE=$PWD/cache
  echo "$(nproc) cores of $(sed -n '0,/^model name/s/^model name.*: //p' /proc/cpuinfo), $(nvcc --version | grep -o 'release [0-9.]*')"
  for part in ${parts:-$1}; do "$part"; done
}

prepare() {
  rm -f ./*.cubin # overwriting them would slow a bare nvlink down
  ! declare -F "before_$1" > /dev/null || "before_$1"
}

# race ROUNDS FUNCTION...: runs the functions in turn, round after round, and keeps each one's median time.
# With PICK=1 it keeps the fastest, for a difference that is smaller than the machine's noise.
# A function before_NAME runs before each run of NAME, and is not timed. With COLD=1 no round warms up.
race() {
  local rounds=$1 name start
  local -A samples=()
  for name in "${@:2}"; do [[ ${COLD-} ]] || { prepare "$name" && "$name" > /dev/null; }; done
  while ((rounds--)); do
    for name in "${@:2}"; do
      prepare "$name"
      start=${EPOCHREALTIME/./}
      "$name" > /dev/null
      samples[$name]+="$((${EPOCHREALTIME/./} - start))"$'\n'
    done
  done
  for name in "${@:2}"; do
    micros[$name]=$(printf %s "${samples[$name]}" | sort -n | sed -n "${PICK:-$((($1 + 1) / 2))}p")
  done
}

# race_on_gpu PROGRAM...: each prints the microseconds of its first launch and of a later one. Keeps the medians
# as "first PROGRAM" and "later PROGRAM".
race_on_gpu() {
  local round program
  for ((round = 0; round < RUNS; round++)); do
    for program; do echo "$program $("$program" || echo failed)"; done
  done > samples
  ! grep failed samples >&2 || exit 1
  for program; do
    micros[first $program]=$(awk -v p="$program" '$1 == p { print $2 }' samples | sort -n | sed -n "$(((RUNS + 1) / 2))p")
    micros[later $program]=$(awk -v p="$program" '$1 == p { print $3 }' samples | sort -n | sed -n "$(((RUNS + 1) / 2))p")
  done
}

# The most resident memory, in MB, that the function's processes hold together. Sampled every few milliseconds.
peak_memory() {
  export -f "${1?}"
  setsid bash -c "$1" > /dev/null &
  local session=$! peak=0 now
  while kill -0 $session 2> /dev/null; do
    now=$(ps -o rss= -s $session | awk '{ sum += $1 } END { print sum + 0 }') || true
    ((now < peak)) || peak=$now
  done
  echo $((peak / 1000))
}

milliseconds() { awk -v t="${micros[$1]}" 'BEGIN { printf (t < 1e4 ? "%.2f ms" : t < 1e5 ? "%.1f ms" : "%.0f ms"), t / 1000 }'; }
ratio() { awk -v a="$1" -v b="$2" 'BEGIN { printf "%.2f", a / b }'; }
row() { echo "| $1 | $(milliseconds "$2") | $(milliseconds "$3") | $(ratio "${micros[$2]}" "${micros[$3]}") |"; }
growth() { echo "| $1 | $(milliseconds "$2") | $(milliseconds "$3") | $(ratio "${micros[$3]}" "${micros[$2]}") |"; }
table() { printf '\n| %s | %s | cudasep-cc | ratio |\n|---|---|---|---|\n' "$1" "${2:-nvcc}"; }

# clones FOLDER COUNT: modules of 40 kernels and launchers each, made from one object by changing its bytes.
clones() {
  local n
  [[ ! -d $1 ]] || return 0
  for n in {1..40}; do echo "__global__ void kernel_XXXXX_$n() {} void launch_XXXXX_$n() { kernel_XXXXX_$n<<<1, 1>>>(); }"; done > XXXXX.cu
  [[ -e XXXXX.o ]] || cudasep-cc -gencode arch=compute_90,code=sm_90 -no-compress -dc -fPIC XXXXX.cu
  mkdir "$1"
  for ((n = 10000; n < 10000 + $2; n++)); do LC_ALL=C sed "s/XXXXX/$n/g" XXXXX.o > "$1/$n.o"; done
}
