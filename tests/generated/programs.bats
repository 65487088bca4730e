#!/usr/bin/env bats
# A slice of the programs that private/judge.py and joined.py write. CUDASEP_SEEDS=FIRST-LAST picks others.
# bats file_tags=slow
load ../helpers

setup() { need python3; }

# drawn SCRIPT SEEDS: with no GPU, the recorder judges.
drawn() {
  local judge=()
  have_gpu || judge=(--recorder "$(_recorder)")
  "$ROOT/tests/generated/$1" --seeds "$2" --arch "$ARCH" "${judge[@]}"
}

@test "private libraries keep the three rules" {
  run -0 drawn private/judge.py "${CUDASEP_SEEDS:-0-199}"
  for rule in 1 2 3; do assert_contains "$output" "rule $rule, right"; done
}

@test "joined libraries print what one program prints, in any order of opening and calling" {
  unset CUDA_CACHE_DISABLE
  RECORDER_ARCH=$ARCH drawn joined.py "${CUDASEP_SEEDS:-1-60}"
}

@test "after random edits, a build from a shared cache equals one with an empty cache" {
  run -0 "$ROOT/tests/generated/soak.py" --rounds 20 "$ROOT/examples/two-libraries" a.cu common.cu -- -arch="$ARCH"
  assert_contains "$output" "differences: 0"
  refute_contains "$output" "steps from the cache: 0"
}
