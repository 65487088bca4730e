#!/usr/bin/env bats
# cudasep-cc and cudasep-link as programs: what passes through, and what bad input does.
# shellcheck disable=SC2016 # the fake tools' scripts are in single quotes
load fixture

@test "steps that need no change reach nvcc as they are" {
  fake_nvcc <<< 'printf "[%s]" "$@"; echo to-stderr >&2; exit 7'
  for line in "--version" "-c x.cu -o x.o -O2" "-E x.cu" "-dc -M x.cu" "-ptx x.cu" "-lib a.o -o x.a" "-v x.cu" "main.o" \
    "-v no_such_file" "--run program" "--future-option value -c x.cu"; do
    read -ra words <<< "$line"
    run -7 --separate-stderr cudasep-cc --cudasep-bind=auto "${words[@]}"
    assert_equal "$output" "$(printf '[%s]' "${words[@]}")"
    # shellcheck disable=SC2154 # run sets it
    assert_equal "$stderr" to-stderr
  done
}

@test "nvcc's status and signal are cudasep-cc's" {
  fake_nvcc <<< '[[ $1 == --version ]] || exit 9'
  run -9 cudasep-cc -dc "$EXAMPLE/a.cu"
  fake_nvcc <<< '[[ $1 == --version ]] || kill -USR1 $$'
  run -0 perl -e 'system @ARGV; print $? & 127' cudasep-cc -dc "$EXAMPLE/a.cu"
  assert_equal "$output" "$(kill -l USR1)"
}

@test "a link with no device code reaches the linker as it is" {
  printf '#!/bin/sh\nprintf "[%%s]" "$@"; exit 5\n' > linker
  chmod +x linker
  echo "main.o -o 'my program'" > arguments
  run -5 cudasep-link ./linker @arguments -Wl,-z,now libcommon.a missing.o
  assert_equal "$output" "[@arguments][-Wl,-z,now][libcommon.a][missing.o]"
  cudasep-link ar rcs made.a a.o
  assert_equal "$(ar t made.a)" a.o
}

@test "no nvcc" {
  refused "cudasep-cc: error: /nonexistent/nvcc" CUDASEP_NVCC -- cudasep-cc --cudasep-nvcc=/nonexistent/nvcc -dlink a.o -o out.o
}

@test "a wrapper never finds itself" {
  mkdir link script
  ln -s "$CUDASEP_BIN/cudasep-cc" link/nvcc
  printf '#!/bin/sh\nexec cudasep-cc "$@"\n' > script/nvcc
  chmod +x script/nvcc
  for folder in link script; do
    assert_equal "$(CUDASEP_NVCC='' PATH=$PWD/$folder:$PATH timeout 20 nvcc --version)" "$("$NVCC" --version)"
    CUDASEP_NVCC=$folder/nvcc refused "is cudasep-cc itself" -- timeout 20 cudasep-cc --version
  done
}

@test "a missing, empty, truncated or foreign object" {
  : > empty.o
  head -c 3000 common.o > truncated.o
  head -c 3000 libcommon.a > truncated.a
  echo "not an object" > text.o
  cp common.o foreign.o
  printf '\x15\x00' | dd of=foreign.o bs=1 seek=18 conv=notrunc status=none
  for case in "missing.o:No such file" "empty.o:is empty" "truncated.o:truncated" "truncated.a:truncated" \
    "text.o:no object" "foreign.o:another processor"; do
    for command in "cudasep-cc -dlink" "cudasep-cc -shared" "cudasep-link g++ -shared"; do
      # shellcheck disable=SC2086 # several words
      refused "${command%% *}: error: ${case%:*}: " "${case#*:}" -- $command a.o "${case%:*}" -o out
      assert_equal "${#lines[@]}" 1
    done
  done
}

@test "files of options that name themselves, are binary, or leave a quote open" {
  echo @loop.rsp > loop.rsp
  echo "-optf loop.optf" > loop.optf
  echo "INPUT(libloop.so)" > libloop.so
  echo '"a.o' > open.rsp
  printf 'a\0.\0o\0' > wide.rsp
  refused loop.rsp "nest more than" -- cudasep-cc @loop.rsp
  refused loop.optf "nest more than" -- cudasep-cc -optf loop.optf
  refused libloop.so "nest more than" -- cudasep-link g++ a.o libloop.so
  refused open.rsp "never closed" -- cudasep-link g++ @open.rsp
  refused wide.rsp UTF-16 -- cudasep-cc @wide.rsp
}

@test "an output that is an input, or has no folder" {
  local before
  before=$(sha256sum a.o)
  refused "both an input and the output" -- cudasep-cc -dlink a.o common.o -o a.o
  refused "both an input and the output" -- cudasep-link g++ -shared a.o common.o -o ./a.o
  assert_equal "$(sha256sum a.o)" "$before"
  echo 'int main() {}' > source.cpp
  refused "both an input and the output" -- cudasep-link g++ a.o common.o source.cpp -o ./source.cpp
  assert_equal "$(< source.cpp)" 'int main() {}'
  refused "cannot write nowhere/liba.so" -- cudasep-cc -shared a.o common.o -o nowhere/liba.so
}

@test "a full disk leaves the old output and no other file" {
  refused "cannot write /dev/full" "make room" -- cudasep-cc -dlink a.o common.o -o /dev/full
  echo old > liba.so
  refused 'File size limit' -- bash -c 'ulimit -f 64 && exec cudasep-cc -shared a.o common.o -o liba.so'
  assert_equal "$(cat liba.so)" old
}

@test "a failed link leaves the old output" {
  echo old > liba.so
  refused nosuchlibrary -- cudasep-cc -shared a.o common.o -lnosuchlibrary -o liba.so
  assert_equal "$(cat liba.so)" old
}

@test "Ctrl-C and SIGTERM stop the tools, and leave nothing" {
  fake_nvlink <<< 'echo $$ > "$FAKE_TOOLS/pid"; kill -$SIGNAL $PPID; exec sleep 60'
  for signal in INT TERM; do
    SIGNAL=$signal refused "cudasep-cc: note: stopped by a signal" -- env --default-signal cudasep-cc -shared a.o common.o -o liba.so
    assert_equal "$status ${#lines[@]}" "$((128 + $(kill -l $signal))) 1"
    run ! kill -0 "$(cat "$FAKE_TOOLS/pid")"
  done
}

@test "a failed compile leaves the old object" {
  echo "syntax error" > common.cu
  refused common.cu -- cudasep-cc -dc common.cu
  cmp common.o <(ar p libcommon.a common.o)
}

@test "an interrupted compile leaves no object" {
  fake_nvcc <<< '[[ $1 == --version ]] || { echo half > half.o; kill $PPID; exec sleep 60; }'
  refused "stopped by a signal" -- cudasep-cc -dc "$EXAMPLE/a.cu" -o half.o
}

@test "parallel runs in one folder do not disturb each other" {
  local pids=() pid n
  for n in 1 2 3 4 5 6; do
    cudasep-cc -dlink a.o libcommon.a -o "out$((n % 3)).o" &
    pids+=($!)
  done
  for pid in "${pids[@]}"; do wait "$pid"; done
  cmp out0.o out1.o
  cmp out1.o out2.o
  assert_equal "$(ls -A "$TMPDIR"; find . -name '.cudasep*')" ""
}

@test "-dc gives the same bytes each time, and each output its own module id" {
  ((CUDA_MAJOR > 12)) || [[ $CUDA_RELEASE == 12.9 ]] || skip "needs -frandom-seed"
  echo 'static __global__ void only_static() {} static int launch = (only_static<<<1, 1>>>(), 0);' > static.cu
  cudasep-cc -arch="$ARCH" -dc -fPIC -g static.cu -o one.o
  mv one.o first.o
  for name in one two; do cudasep-cc -arch="$ARCH" -dc -fPIC -g static.cu -o $name.o; done
  cmp first.o one.o
  cudasep-cc -cudart shared main.o one.o two.o a.o b.o common.o -o main
  assert_equal "$(reached ./main)" "main main main main main"
}
