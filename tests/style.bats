#!/usr/bin/env bats
# Ways to write a test that cannot fail, and docs that could drift from the programs.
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

# broken_links FILE...: the links that lead to no file, or to no heading in it.
broken_links() {
  local file link target
  for file; do
    while read -r link; do
      target=${link%%#*}
      target=${target:+${file%/*}/$target}
      [[ -e ${target:=$file} ]] || echo "$link"
      [[ $link != *#* ]] || sed -n 's/^#\+ //p' "$target" | tr '[:upper:] ' '[:lower:]-' | tr -cd 'a-z0-9_\n-' | grep -qxe "${link#*#}" || echo "$link"
    done < <(grep -oP '\]\(\K(?!http)[^)]+' "$file")
  done
}

@test "the manual's links lead somewhere" {
  assert_equal "$(broken_links "$ROOT"/{.,docs,examples,templates/*}/*.md)" ""
  echo '# One [a](#one) [b](#two) [c](gone.md)' | sed 's/ \[/\n[/' > "$BATS_TEST_TMPDIR/planted.md"
  assert_equal "$(broken_links "$BATS_TEST_TMPDIR/planted.md" | xargs)" "#two gone.md"
}

@test "the man page and the manual list the options as the program does" {
  cp -r "$ROOT"/{man,docs} "$BATS_TEST_TMPDIR"
  sed -i 's/say what was changed/stale/' "$BATS_TEST_TMPDIR"/{man/cudasep-cc.1,docs/cudasep-cc.md}
  "$ROOT/scripts/option-docs" "$CUDASEP_BIN/cudasep-cc" "$BATS_TEST_TMPDIR"
  diff -r "$ROOT/man" "$BATS_TEST_TMPDIR/man"
  diff -r "$ROOT/docs" "$BATS_TEST_TMPDIR/docs"
}
