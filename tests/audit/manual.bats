#!/usr/bin/env bats
# The examples of docs/cudasep.md and docs/troubleshooting.md, with their files, commands and output taken from
# those pages. A cuda block's first line names its file. In a console block, "..." stands for any text.
load audit

# extract PAGE: writes its files, and NN.command and NN.output for each command.
extract() {
  awk '/^```/ { kind = kind ? "" : substr($0, 4); file = ""; next }
    kind == "cuda" { if (!file) file = $2 }
    kind != "cuda" { if (kind != "console") next }
    sub(/^\$ /, "") {
      print > sprintf("%02d.command", ++count)
      file = sprintf("%02d.output", count)
      printf "" > file
      next
    }
    file { print > file }' "$ROOT/docs/$1"
}

# follow PAGE COUNT: runs its commands, of which there are at least so many, and compares what they print.
follow() {
  local step pattern steps
  extract "$1"
  steps=(*.command)
  ((${#steps[@]} >= $2))
  for step in "${steps[@]}"; do
    eval "$(< "$step")" > printed 2>&1 || true
    pattern=$(sed -zE 's/[][*?\\()|]/\\&/g; s/(^|\n)\.\.\.\n/*/g; s/\.\.\./*/g' "${step%.*}.output")
    # shellcheck disable=SC2053 # a pattern
    [[ $(< printed) == $pattern ]] || assert_equal "$(< printed)" "$(< "${step%.*}.output")"
  done
}

setup_file() { [[ $CUDA_RELEASE == 13.0 ]] || skip "the pages show the figures of CUDA 13.0"; }

@test "the commands of the cudasep page print what it shows" {
  need jq
  follow cudasep.md 20
}

@test "the troubleshooting page's link fails as it shows, and its flag cures that" {
  follow troubleshooting.md 4
  [[ -s libfill.so ]]
}

@test "the cudasep page has a row for each finding" {
  local id ids
  mapfile -t ids < <(tr -d '\n' < "$ROOT/src/audit/checks/finding.c" | grep -oP '\] = *\{"\K[a-z-]+')
  ((${#ids[@]} > 40))
  for id in "${ids[@]}"; do assert_contains "$(grep '^| `' "$ROOT/docs/cudasep.md" | cut -d '|' -f 2)" "\`$id\`"; done
}
