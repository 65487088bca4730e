#!/usr/bin/env bats
# shellcheck disable=SC2034 # scenarios/recipes.bash reads the settings
# Programs composed at random from idioms.cu, each built by nvcc and by every route of cudasep. Whatever nvcc
# gets right, cudasep gets right; whatever cudasep gets wrong, it says; and what it links without a word, check
# passes. CUDASEP_SEEDS='5 6 7' tries other programs.
# bats file_tags=slow
load ../helpers
load ../scenarios/recipes

declare -gA RIGHT=([singleton]="1 2 3" [pool]="1 1 1" [counted_launch]="1 2 3" [flag_guard]="7 7 7"
  [static_guard]="8 8 8" [call_once]="9 9 9" [setter]="10 20 10" [table]="21 22 21" [virtual_call]="31 32 31"
  [hook]="50 50 50" [mock]="60 60 60")

# The seed's low bits go through every setting; the idioms are drawn.
compose() {
  local name
  RANDOM=$1 IDIOMS=() COMMON=$(($1 % 2)) RUNTIME=shared
  (($1 / 4 % 2 == 0)) || RUNTIME=static
  STANDARD=c++17 COMPILE_FLAGS=("-O$(($1 / 2 % 2 * 2))")
  ((COMMON == 0)) || COMPILE_FLAGS+=(-DHAS_COMMON)
  for name in $(printf '%s\n' "${!RIGHT[@]}" | sort); do
    ((RANDOM % 3 == 0)) || { IDIOMS+=("$name") && COMPILE_FLAGS+=("-DWITH_$name"); }
  done
}

write_main() {
  local name
  echo '#include <cstdio>'
  echo 'extern "C" { int on_launch() { return 50; } int allocate_a() { return 60; } int allocate_b() { return 60; }'
  for name in "${IDIOMS[@]}"; do echo "int ${name}_a(), ${name}_b();"; done
  echo '} int main() {'
  for name in "${IDIOMS[@]}"; do
    echo "{ int a = ${name}_a(), b = ${name}_b(); std::printf(\"$name %d %d %d;\", a, b, ${name}_a()); }"
  done
  echo '}'
}

composed() {
  local source=$ROOT/tests/generated/idioms.cu common=()
  object a.o "$source" -DLIBRARY=a -DNUMBER=1
  object b.o "$source" -DLIBRARY=b -DNUMBER=2
  ((COMMON == 0)) || { object common.o "$source" -DLIBRARY=common -DNUMBER=0 -DIS_COMMON && common=(common.o); }
  {
    library a a.o "${common[@]}"
    library b b.o "${common[@]}"
    program "$BATS_TEST_TMPDIR/main.cpp" -- -la -lb
  } 2> messages
}

try_seed() {
  local name recipe with_nvcc got control=nvcc recipes=(one-step-shared dlink link link-alone) status
  compose "$1"
  echo "seed $1: $RUNTIME runtime, ${COMPILE_FLAGS[*]}"
  write_main > "$BATS_TEST_TMPDIR/main.cpp"
  [[ $RUNTIME == shared ]] || control=nvcc-one-step-static recipes=(one-step-static)
  build composed $control
  with_nvcc=$(outcome ./main)
  for recipe in "${recipes[@]}"; do
    build composed "$recipe"
    got=$(outcome ./main) status=0
    LD_LIBRARY_PATH=.:$CUDA_LIB cudasep check main || status=$?
    [[ -s messages || $recipe == dlink ]] || assert_equal "check: $status" "check: 0"
    for name in "${IDIOMS[@]}"; do
      [[ $with_nvcc != *"$name ${RIGHT[$name]};"* && $status == 1 ]] || assert_contains "$got" "$name ${RIGHT[$name]};"
    done
    [[ $got == *"$with_nvcc"* ]] || CURED=$((CURED + 1))
  done
}

@test "composed programs are right wherever nvcc's are, and else right or told" {
  local seed
  CURED=0
  for seed in ${CUDASEP_SEEDS:-0 3 5 6}; do try_seed "$seed"; done
  assert_differs "$CURED" 0 # the control: nvcc gets some of them wrong
}
