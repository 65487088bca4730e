#!/usr/bin/env bats
# Ways to write a test that cannot fail.
load helpers

# bats stops at a command that fails, unless it stands before && or after !.
unchecked_commands() {
  # shellcheck disable=SC2016 # for sed
  grep -nH '^ ' "$@" | sed -E "s/'[^']*'//g"'; s/\$\([^()]*\)//g; s/"[^"]*"//g; s/\[\[.*\]\]//g; s/\(.*\)//g' |
    grep -E '^[^ ]* +! | && ' | grep -vE '\|\| (skip|return)|^[^ ]* +(if|while|until|#) ' | cut -d : -f 1,2
}

@test "no test has a command whose failure bats would pass over" {
  local files
  mapfile -t files < <(find "$ROOT/tests" -name '*.bats')
  assert_equal "$(unchecked_commands "${files[@]}")" ""
  cd "$BATS_TEST_TMPDIR"
  printf '%s\n' '  cmp a b && cmp b c' '  ! true' '  [[ a && b ]]' > planted
  assert_equal "$(unchecked_commands planted | xargs)" "planted:1 planted:2"
}
