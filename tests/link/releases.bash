# shellcheck shell=bash
# The tools of earlier releases, built from the repository's history.

FIRST_RELEASE=1d9e50e SECOND_RELEASE=ae911e1 THIRD_RELEASE=41668e0

build_tools_of() { git -C "$ROOT" archive "$1" | tar x && make -s -j "$(nproc)" CFLAGS=-O0; }
tool_of() { "$(once "release-$1" build_tools_of "$1")/build/bin/$2" "${@:3}"; }

# first TOOL ARGUMENT..., and second and third
first() { tool_of $FIRST_RELEASE "$@"; }
second() { tool_of $SECOND_RELEASE "$@"; }
third() { tool_of $THIRD_RELEASE "$@"; }

# need_history [RELEASE]: skips without it; else that release compiles the example's objects.
need_history() {
  [[ $1 == third ]] || cc -E -include libelf.h -x c /dev/null &> /dev/null ||
    skip "needs libelf's headers, for the earlier release"
  git -C "$ROOT" cat-file -e $FIRST_RELEASE 2> /dev/null || skip "needs the repository's history"
  "${1:-first}" cudasep-cc -arch="$ARCH" -dc -fPIC "$EXAMPLE"/{a,b,common}.cu
}
