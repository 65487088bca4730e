#!/usr/bin/env bats
# The walk in docs/guide.md, with its files, commands and output taken from that page.
#
# A block whose first line is a comment with a file's name is that file. In a console block, a line that starts
# with "$ " is a command, and the lines after it are its output, in which "..." stands for any text.
load helpers

# Writes the walk's files, and steps/N.command and steps/N.output for each command.
extract_walk() {
  mkdir steps
  awk '/^## / { in_walk = /A walk/ }
    !in_walk { next }
    /^```/ { in_block = !in_block; is_console = /console/; file = ""; is_first = 1; next }
    !in_block { next }
    !is_console { if (is_first) file = $2 }
    sub(/^\$ /, "") {
      step = sprintf("steps/%02d", ++count)
      print > (step ".command")
      file = step ".output"
      printf "" > file
      next
    }
    { is_first = 0; print > file }' "$ROOT/docs/guide.md"
}

# is_shown TEXT FILE: whether the output in FILE stands for TEXT.
is_shown() {
  local pattern
  # Quotes what a shell pattern would read as syntax. A line of dots may stand for no line at all.
  pattern=$(sed -zE 's/[][*?\\()|]/\\&/g; s/(^|\n)\.\.\.\n/*/g; s/\.\.\./*/g' "$2")
  # shellcheck disable=SC2053 # a pattern
  [[ $1 == $pattern ]] || assert_equal "$1" "$(< "$2")"
}

runs_main() { [[ $(< "$1") == */main && $(< "$1") != *' '* ]]; }

# Runs every command but the programs, and leaves what it printed and its status beside it.
build_walk() {
  local step command
  extract_walk || return
  for step in steps/*.command; do
    command=$(< "$step")
    if runs_main "$step"; then continue; fi
    status=0
    eval "${command/CUDAARCHS=90/CUDAARCHS=${ARCH#sm_}}" > "${step%.*}.printed" 2>&1 || status=$?
    echo "$status" > "${step%.*}.status"
  done
}

setup() {
  need cmake
  cd "$(once guide build_walk)" || return
  export LD_LIBRARY_PATH=$CUDA_LIB${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

# shown_for PROGRAM: the file with its output in the guide.
shown_for() {
  local step
  step=$(grep -lx "$1" steps/*.command)
  echo "${step%.*}.output"
}

# with_recorder PROGRAM: what it prints.
with_recorder() { recorded "$1" > /dev/null && cat "$RECORDED_OUTPUT"; }

@test "the walk's builds and checks print what the guide shows, and only the broken build has a fault" {
  local printed failed=()
  for printed in steps/*.printed; do
    is_shown "$(< "$printed")" "${printed%.*}.output"
    [[ $(< "${printed%.*}.status") == 0 ]] || failed+=("$(< "${printed%.*}.command")")
  done
  assert_equal "${failed[*]}" "cudasep check broken/main"
}

@test "with the recorder, the walk's programs print what the guide shows" {
  local step programs=()
  for step in steps/*.command; do
    if runs_main "$step"; then programs+=("$(< "$step")"); fi
  done
  assert_equal "${programs[*]}" "broken/main private/main joined/main"
  for program in "${programs[@]}"; do is_shown "$(with_recorder "$program")" "$(shown_for "$program")"; done
  run ! is_shown "$(with_recorder private/main)" "$(shown_for joined/main)"
  run ! is_shown "$(with_recorder private/main)" "$(shown_for broken/main)"
}

@test "on a GPU: the walk's broken program fails or crashes, and the others print what the guide shows" {
  need_gpu
  run broken/main
  ((status > 128)) || is_shown "$output" "$(shown_for broken/main)"
  for program in private/main joined/main; do
    run -0 "$program"
    is_shown "$output" "$(shown_for "$program")"
  done
}
