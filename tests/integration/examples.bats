#!/usr/bin/env bats
# Each example must show its failure, and then its cure.
# bats file_tags=slow
load ../helpers

# Sets PLAIN and CURED to the two halves of what the example prints.
show() {
  run -0 "$ROOT/examples/run" "$1"
  PLAIN=${output%With cudasep:*}
  CURED=${output#*With cudasep:}
}

# either ON-A-GPU RECORDED
either() { if have_gpu; then echo "$1"; else echo "$2"; fi; }

both_libraries_launch() {
  assert_contains "$PLAIN" "$(either "exit status" "launch fails")"
  assert_contains "$CURED" "$(either "Running A: 579" "compute_a(int*) reaches the image in liba.so")"
  assert_contains "$CURED" "$(either "Running B: 444" "compute_b(int*) reaches the image in libb.so")"
}

@test "example: two-libraries, which says how it was run" {
  show two-libraries
  assert_contains "$PLAIN" "$(either "Running on the GPU" "using the recording runtime")"
  both_libraries_launch
}

@test "example: symbol-prefix" {
  show symbol-prefix
  both_libraries_launch
  assert_contains "$CURED" " alpha__cudaRegisterLinkedBinary"
  assert_contains "$CURED" " beta__cudaRegisterLinkedBinary"
}

@test "example: template-kernel" {
  show template-kernel
  refute_contains "$PLAIN" "$(either "Running B: 2" "image in libb.so")"
  assert_contains "$CURED" "$(either "Running B: 2" "image in libb.so")"
}

@test "example: lost-error" {
  show lost-error
  assert_contains "$PLAIN" "the caller sees no error"
  assert_contains "$CURED" "the caller sees the error"
}

@test "example: wrong-architecture" {
  show wrong-architecture
  assert_contains "$PLAIN" "$(either "the plugin returns -1" "needs a GPU")"
  assert_contains "$CURED" "(exit status 1)"
  assert_contains "$CURED" "$(either "the plugin returns 579" "needs a GPU")"
}

@test "example: missing-global" {
  show missing-global
  assert_contains "$PLAIN" "$(either "threshold: error 500" "needs a GPU")"
  assert_contains "${CURED%\$ ./main*}" _ZN8settings9thresholdE
  assert_contains "$CURED" "$(either "= 42" "needs a GPU")"
}

@test "example: legacy-context" {
  show legacy-context
  assert_contains "$PLAIN" "$(either "cuModuleLoad returns 200" "needs a GPU")"
  assert_contains "${CURED%%\$ cc *}" legacy-driver-api
  assert_contains "$CURED" "$(either "cuModuleLoad returns 0" "needs a GPU")"
}
