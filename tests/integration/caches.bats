#!/usr/bin/env bats
load judge

teardown() { [[ ! -S ${SCCACHE_SERVER_UDS-} ]] || sccache --stop-server; }

# A clean build in ./tree; prints the checksums of all that it made.
clean_build() (
  rm -rf tree
  mkdir tree
  cd tree || return
  copy_example .
  for name in common a b; do cudasep-cc -arch="$ARCH" -dc -Xcompiler -fPIC $name.cu -o $name.o; done
  cudasep-cc -arch="$ARCH" -shared -cudart shared common.o a.o -o liba.so
  cudasep-cc -arch="$ARCH" -dlink common.o b.o -o b.dlink.o
  cudasep-link g++ -shared common.o b.o b.dlink.o "${CUDART_SHARED[@]}" -o libb.so
  g++ main.cpp -L. -la -lb "${CUDART_SHARED[@]}" -Wl,-rpath,"$PWD" -o main
  sha256sum ./*.o ./*.so main
)

builds_twice_alike() {
  clean_build > first
  "$@"
  clean_build > second
  diff first second
  works tree/main
}

@test "two builds of one tree give identical bytes, which plain nvcc's do not" {
  builds_twice_alike true
  nvcc -arch="$ARCH" -dc tree/common.cu -o one.o
  nvcc -arch="$ARCH" -dc tree/common.cu -o other.o
  run -1 cmp one.o other.o
}

@test "ccache serves every compile of a second build" {
  need ccache
  export CCACHE_DIR=$PWD/cache
  CUDASEP_LAUNCHER=ccache builds_twice_alike ccache --zero-stats
  assert_equal "$(ccache --print-stats | awk '/^(direct|preprocessed)_cache_hit/ { n += $2 } END { print n }')" 3
}

@test "sccache serves every compile of a second build" {
  from_deps sccache
  need sccache
  export SCCACHE_DIR=$PWD/cache SCCACHE_SERVER_UDS=$PWD/socket
  sccache --start-server 3>&- > /dev/null
  CUDASEP_LAUNCHER=sccache builds_twice_alike sccache --zero-stats
  run -0 sccache --show-stats
  assert_equal "$(awk '/^Cache misses  / { print $3 }' <<< "$output")" 0
  (($(awk '/^Cache hits  / { print $3 }' <<< "$output") >= 3))
}
