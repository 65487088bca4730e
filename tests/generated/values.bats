#!/usr/bin/env bats
# A slice of the programs that values.py draws. CUDASEP_SEEDS=FIRST-LAST picks others.
# bats file_tags=slow
load ../helpers

setup() { need python3; }

# drawn SCRIPT SEEDS: with no GPU, the recorder judges.
drawn() {
  local judge=()
  have_gpu || judge=(--recorder "$(_recorder)")
  "$ROOT/tests/generated/$1" --seeds "$2" --arch "$ARCH" "${judge[@]}"
}

@test "drawn programs are right wherever nvcc's are, and else right or stopped" {
  run -0 drawn values.py "${CUDASEP_SEEDS:-1-30}"
  assert_contains "$output" "nvcc failed, cudasep right" # the control
  assert_contains "$output" "nvcc right, cudasep right"
}

@test "a guard in a function that is cut into sections is seen, and a plugin that never tests it keeps its value" {
  need clang++
  for seed in 57 111 146; do drawn values.py $seed-$seed; done
}

@test "a program's host code for -flto holds a module of its library, or overrides a function" {
  for seed in 1161 1296; do drawn values.py $seed-$seed; done
}

@test "joined libraries print what one program prints, in any order of opening and calling" {
  unset CUDA_CACHE_DISABLE
  RECORDER_ARCH=$ARCH drawn joined.py "${CUDASEP_SEEDS:-1-60}"
}
