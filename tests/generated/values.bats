#!/usr/bin/env bats
# A slice of the programs that values.py draws. CUDASEP_SEEDS=FIRST-LAST picks others.
# bats file_tags=slow
load ../helpers

@test "drawn programs are right wherever nvcc's are, and else right or stopped" {
  need python3
  local judge=()
  have_gpu || judge=(--recorder "$(_recorder)")
  run -0 "$ROOT/tests/generated/values.py" --seeds "${CUDASEP_SEEDS:-1-30}" --arch "$ARCH" "${judge[@]}"
  assert_contains "$output" "nvcc failed, cudasep right" # the control
  assert_contains "$output" "nvcc right, cudasep right"
}

@test "a guard in a function that is cut into sections is seen, and a plugin that never tests it keeps its value" {
  need python3 clang++
  local judge=()
  have_gpu || judge=(--recorder "$(_recorder)")
  for seed in 57 111 146; do "$ROOT/tests/generated/values.py" --seeds $seed-$seed --arch "$ARCH" "${judge[@]}"; done
}

@test "a program's host code for -flto holds a module of its library, or overrides a function" {
  need python3
  local judge=()
  have_gpu || judge=(--recorder "$(_recorder)")
  for seed in 1161 1296; do "$ROOT/tests/generated/values.py" --seeds $seed-$seed --arch "$ARCH" "${judge[@]}"; done
}

@test "joined libraries print what one program prints, in any order of opening and calling" {
  need python3
  local judge=()
  have_gpu || judge=(--recorder "$(_recorder)")
  unset CUDA_CACHE_DISABLE
  RECORDER_ARCH=$ARCH "$ROOT/tests/generated/joined.py" --seeds "${CUDASEP_SEEDS:-1-60}" --arch "$ARCH" "${judge[@]}"
}
