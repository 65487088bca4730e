#!/usr/bin/env bats
# The command line, and `cudasep new`.
load audit

# An installation with one template, whose program is ./prefix/bin/cudasep.
small_installation() {
  local template=prefix/share/cudasep/templates/small
  mkdir -p prefix/bin prefix/include $template/{src,build}
  cp "$CUDASEP_BIN/cudasep" prefix/bin
  export LD_LIBRARY_PATH=$LD_LIBRARY_PATH:$CUDASEP_BIN/../lib/cudasep
  printf '# small\r\n\r\nOne small thing.\r\nMore.\r\n' > $template/README.md
  touch prefix/include/cudasep.mk $template/{.gitignore,src/a.cu,build/a.o,run}
  chmod +x $template/run
}

@test "--version, --help and --makefile" {
  assert_equal "$(cudasep --version)" "cudasep $(< "$ROOT/VERSION")"
  assert_contains "$(cudasep --help)" "Examples:"
  assert_equal "$(cudasep check --help)" "$(cudasep --help)"
  cmp "$(cudasep --makefile)" "$ROOT/mk/cudasep.mk"
  small_installation
  ln -s prefix/bin/cudasep link
  assert_equal "$(./link --makefile)" "$(realpath prefix)/include/cudasep.mk"
}

@test "a wrong command line gets status 2 and one line that says why" {
  while IFS='|' read -r line message; do
    read -ra words <<< "$line"
    run -2 cudasep "${words[@]}"
    assert_equal "${#lines[@]}" 1
    assert_contains "$output" "$message"
  done << 'END'
|name a command
chekc x|'chekc' is no command
check|usage: cudasep check
check --find x y|check has no option '--find'
check x --gpu|--gpu needs a value
check --gpu=hopper /bin/true|that is no architecture
check --json=yes x|takes no value
inspect a b|usage: cudasep inspect
repair x|usage: cudasep repair
new one|usage: cudasep new
graph /bin/true /bin/ls|one process
END
}

@test "a file may start with a dash, and a full disk is an error" {
  cp /bin/true ./-x
  run -0 cudasep check -- -x
  run -2 bash -c 'cudasep check /bin/true > /dev/full'
  assert_contains "$output" "cannot write"
}

@test "new lists the templates with their first lines" {
  small_installation
  run -0 prefix/bin/cudasep new
  assert_equal "${lines[1]}" "  small  One small thing."
  assert_equal "$(cudasep new | grep -c '^  ')" "$(find "$ROOT/templates" -maxdepth 2 -name README.md -path '*/templates/*/*' | wc -l)"
}

@test "new copies a template, without its build folder, to a new or empty folder" {
  small_installation
  mkdir empty
  for folder in 'my project/' empty; do
    prefix/bin/cudasep new small "$folder"
    assert_equal "$(cd "$folder" && find . -mindepth 1 | LC_ALL=C sort | xargs)" "./.gitignore ./README.md ./run ./src ./src/a.cu"
    [[ -x $folder/run && ! -x $folder/README.md ]]
  done
}

@test "new never overwrites, and leaves nothing when it fails" {
  small_installation
  mkdir -p work/used
  echo mine > work/used/README.md
  echo mine > work/file
  run -2 prefix/bin/cudasep new small work/used
  run -2 prefix/bin/cudasep new small work/file
  run -2 prefix/bin/cudasep new ../templates/small work/new
  assert_contains "$output" "choose one of: small"
  ln -s nowhere prefix/share/cudasep/templates/small/src/broken
  run -2 prefix/bin/cudasep new small work/new
  assert_equal "$(find work -mindepth 1 | sort | xargs)" "work/file work/used work/used/README.md"
  assert_equal "$(cat work/file work/used/README.md)" $'mine\nmine'
}
