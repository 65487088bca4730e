#!/usr/bin/env bats
# The notes, and the forms of check's answer: JSON, warnings and the graph.
load audit

@test "several runtimes are a note; one shared runtime is none" {
  whole a.o "$FIXTURES/header-launcher.cu" -DRUN=run_a -DFILL=1
  echo 'int cudaPeekAtLastError(void); int peek(void) { return cudaPeekAtLastError(); }' > peek.c
  shared liba.so a.o
  caller_of_a peek.c "${CUDART_SHARED[@]}"
  assert_equal "$(notes main)" ""
  caller_of_a peek.c "${CUDART_STATIC[@]}" -s
  run -0 cudasep check main
  assert_contains "$output" "main and liba.so do not share one CUDA runtime [several-runtimes]"
}

@test "a device variable or constant in two images is a note" {
  need jq
  build device_variable dlink
  assert_equal "$(faults main)/$(symbols_of private-variable main | xargs)" "/factor tally"
}

@test "a legacy driver entry point is a note, imported or named for dlsym" {
  need jq
  echo 'int cuCtxCreate(), cuMemAlloc_v2(); int start(void) { return cuCtxCreate() + cuMemAlloc_v2(); }' |
    cc -shared -fPIC -x c - -o imports.so
  assert_equal "$(symbols_of legacy-driver-api imports.so)" cuCtxCreate
  # The static runtime has all the plain names, for cuGetProcAddress.
  for runtime in -lm "-ucudaFree ${CUDART_STATIC[*]}"; do
    read -ra flags <<< "$runtime"
    cc -O2 -s -DCREATE_CONTEXT='"cuCtxCreate"' "$ROOT/examples/legacy-context/main.c" "${flags[@]}" -ldl -o main
    assert_equal "$(symbols_of legacy-driver-api main)" cuCtxCreate
    cc -O2 -s -DCREATE_CONTEXT='"cuCtxCreate_v2"' "$ROOT/examples/legacy-context/main.c" "${flags[@]}" -ldl -o main
    assert_equal "$(notes main)" ""
  done
}

@test "the JSON has a version, and every field of a finding" {
  need jq
  constant_setter
  run -1 cudasep check --json main
  assert_equal "$(jq -c '[.version, .faults > 1, .device_files]' <<< "$output")" '[1,true,["liba.so","libb.so"]]'
  assert_equal "$(jq -c '.findings[] | select(.id == "interposed-launcher") | [.severity, .files, .symbols, .mangled]' <<< "$output")" \
    '["fault",["libb.so","liba.so"],["upload_factor(int)"],["_Z13upload_factori"]]'
  jq -e '.findings | all(.message and .effect and .cure)' <<< "$output"
}

@test "odd file names stay text in JSON, in DOT and on the terminal" {
  need jq dot
  shared_function
  local odd=$'a "b\\ <&lt;\e[2J\n\xffé.so'
  mv libb.so "$odd"
  run -1 cudasep check --json liba.so "$odd"
  assert_equal "$(jq -r '.findings[0].files[0]' <<< "$output")" $'a "b\\ <&lt;\e[2J\n\xef\xbf\xbdé.so'
  run -1 cudasep check liba.so "$odd"
  refute_contains "$output" $'\e'
  run -1 cudasep graph liba.so "$odd"
  run -0 dot -Tsvg <<< "$output"
  assert_contains "$output" 'a &quot;b\ &lt;&amp;lt;?[2J??é.so'
}

@test "--warn prints one line for each fault, and exits with 0" {
  device_variable
  run -0 --separate-stderr cudasep check --warn main
  assert_equal "$output" ""
  # shellcheck disable=SC2154 # set by run
  assert_contains "${stderr_lines[0]}" "cudasep: warning: modules of libb.so register with the device link of liba.so"
  refute_contains "${stderr_lines[*]}" private-variable
}

@test "--warn is silent about what a later link may supply, and about what it cannot read" {
  example_objects
  shared liba.so a.o common.o
  device_link all.o a.o common.o
  shared libhub.so all.o
  caller_of_a -Wl,--allow-shlib-undefined
  for file in liba.so libhub.so absent.so /etc/passwd; do
    run -0 cudasep check --warn $file
    assert_equal "$output" ""
  done
  run -0 cudasep check --warn main
  assert_contains "$output" no-device-link
  rm liba.so
  run -0 cudasep check --warn main
  assert_equal "$output" ""
}

@test "a link through cudasep-link warns of faults among its libraries" {
  shared_function
  run -0 cudasep-link g++ main.o -L. -la -lb -o again
  assert_contains "$output" "[interposed-registration]"
}

@test "the graph marks faults in red, and a cured build has none" {
  need dot
  constant_setter
  run -1 cudasep graph main
  assert_contains "$output" 'interposed-launcher\nupload_factor(int)'
  assert_contains "$output" '3 of 2 calls'
  assert_contains "$(dot -Tplain <<< "$output" | grep '^edge module2_. image1')" red
  build constant_setter dlink
  run -0 cudasep graph main
  assert_contains "$output" 'label="state_cu"'
  refute_contains "$(dot -Tplain <<< "$output")" " red"
}
