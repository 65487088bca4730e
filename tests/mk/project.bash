# shellcheck shell=bash
# Writes small projects for cudasep.mk in the test's own folder, and reads what Make did.
load ../helpers

SOURCES=$ROOT/tests/mk/sources
export CUDASEP_ARCHS=${ARCH#sm_} LC_ALL=C
# A developer's own settings would change the commands under test.
unset CC CXX CFLAGS CXXFLAGS CPPFLAGS NVCCFLAGS LDFLAGS LDLIBS PREFIX DESTDIR V

setup() { mkdir "$BATS_TEST_TMPDIR/project" && cd "$BATS_TEST_TMPDIR/project" || return; }

# project [LINE AFTER THE INCLUDE...] < VARIABLES
project() { { cat && printf '%s\n' "include ${ROOT// /\\ }/mk/cudasep.mk" "$@"; } > Makefile; }

# returns FILE FUNCTION EXPRESSION: a C source, in which every name followed by () is declared.
returns() {
  mkdir -p "$(dirname "$1")"
  { grep -oE '[a-z_0-9]+\(\)' <<< "$3" | sed 's/.*/int &;/' || true; } > "$1"
  echo "int $2(void) { return $3; }" >> "$1"
}

# prints FILE EXPRESSION: a C program.
prints() {
  returns "$1" answer "$2"
  printf '%s\n' '#include <stdio.h>' 'int main(void) { printf("%d\n", answer()); }' >> "$1"
}

# prints_both FUNCTION FUNCTION: main.c, which calls them in that order.
prints_both() {
  printf '%s\n' '#include <stdio.h>' "int $1(void), $2(void);" \
    "int main(void) { int a = $1(), b = $2(); printf(\"%d %d\\n\", a, b); }" > main.c
}

# A library and a program in C, which is quick to build.
small_project() {
  echo '#define BASE 40' > base.h
  returns one.c one 'BASE + 1' && sed -i '1i #include "base.h"' one.c
  returns two.c two 1
  prints main.c 'one()'
  project "$@" << 'END'
CUDASEP_SHARED   := numbers
CUDASEP_PROGRAMS := main
numbers_SOURCES  := one.c two.c
main_SOURCES     := main.c
main_USES        := numbers
END
}

# made [MAKE ARGUMENTS...]: builds, and prints the names of the files made, sorted, on one line.
made() {
  local log
  log=$(make "$@") || return
  awk '/^  [A-Z]+ / { sub(/.*\//, ""); print }' <<< "$log" | sort | paste -sd ' '
}

# command_for FILE [MAKE ARGUMENTS...]: the command that would make a file of that name.
command_for() { make -Bn "${@:2}" | grep -E -- "-o [^ ]*/$1( |\$)"; }

# refused VARIABLE TEXT [MAKE ARGUMENTS...]: Make stops before it writes anything, and names the variable.
refused() {
  local said
  if said=$(make "${@:3}" 2>&1); then
    echo "accepted: $said"
    return 1
  fi
  assert_contains "$said" "cudasep.mk: $1: "
  assert_contains "$said" "$2"
  [[ ! -e build ]]
}

# edit FILE: makes it newer than all that was built, also where time stamps are coarse.
edit() {
  touch "$BATS_TEST_TMPDIR/now"
  until [[ $1 -nt $BATS_TEST_TMPDIR/now ]]; do touch "$1"; done
}

exports() { nm -D --defined-only "$1" | awk '{ print $3 }' | sort | paste -sd ' '; }
needs() { readelf -d "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' | paste -sd ' '; }

# gives VALUES EVENTS COMMAND...: on a GPU the command prints VALUES. With none, the recording runtime
# shows EVENTS, each as KIND:IMAGE.
gives() {
  local got
  if have_gpu; then
    got=$("${@:3}")
    assert_equal "$got" "$1"
  else
    got=$(recorded "${@:3}")
    assert_equal "$(awk '{ print $1 ":" $2 }' <<< "$got" | paste -sd ' ')" "$2"
  fi
}

# The path of the program that sources/calls.c describes.
calls_program() { echo "$(once mk-calls cc "$SOURCES/calls.c" -ldl -o calls)/calls"; }

# built NAME FUNCTION: enters a folder in which FUNCTION has written a project and Make has built it, once
# in a run. Tests only read there; `copy_of_built` gives one to change, with its objects still up to date.
built() {
  local folder
  folder=$(once "mk-$1" _write_and_build "$2")
  cd "$folder" || return
}
_write_and_build() { cp "$SOURCES"/*.{cu,cpp} . && "$1" && sed -i "1i CPPFLAGS := -I'$SOURCES'" Makefile && make -s; }
copy_of_built() {
  built "$@"
  cp -a . "$BATS_TEST_TMPDIR/project"
  cd "$BATS_TEST_TMPDIR/project" || return
}
