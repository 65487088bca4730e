#!/usr/bin/env bats
# shellcheck disable=SC2030,SC2031 # each test has its own environment
load judge

teardown() {
  [[ ! -S ${SCCACHE_SERVER_UDS-} ]] || sccache --stop-server
  [[ -z ${REDIS-} ]] || kill "$REDIS"
}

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

# bats test_tags=slow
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

# Sets REDIS to a server of the test's own, and PORT to where it listens.
start_redis() {
  need redis-server redis-cli
  PORT=$(perl -MIO::Socket::INET -e 'print IO::Socket::INET->new(Listen => 1, LocalAddr => "127.0.0.1")->sockport')
  redis-server --bind 127.0.0.1 --port "$PORT" --save '' > redis.log 3>&- &
  REDIS=$!
  until grep -q 'Ready to accept' redis.log; do
    kill -0 $REDIS
    sleep 0.05
  done
}

# checkout FOLDER: a project of cudasep.mk, with a module that has no external name too.
checkout() {
  mkdir -p "$1"
  copy_example "$1"
  echo 'namespace { __global__ void quiet() {} void (*const kept [[gnu::used]])() = quiet; }' > "$1/extra.cu"
  printf '%s\n' "CUDASEP_ARCHS := ${ARCH#sm_}" 'CUDASEP_SHARED := a b' 'CUDASEP_PROGRAMS := main' 'a_SOURCES := a.cu common.cu extra.cu' \
    'b_SOURCES := b.cu common.cu' 'main_SOURCES := main.cpp' 'main_USES := a b' "include $ROOT/mk/cudasep.mk" > "$1/Makefile"
}

# bats test_tags=slow
@test "through Redis, ccache serves every compile of a second checkout" {
  need ccache
  start_redis
  export CCACHE_REMOTE_STORAGE=redis://127.0.0.1:$PORT CCACHE_NOHASHDIR=1 CUDASEP_LAUNCHER=ccache
  checkout one
  checkout else/where
  CCACHE_DIR=$PWD/cache CCACHE_BASEDIR=$PWD/one make -s -C one
  export CCACHE_DIR=$PWD/other-cache
  CCACHE_BASEDIR=$PWD/else/where make -s -C else/where
  assert_equal "$(ccache --print-stats | awk '/^(direct|preprocessed)_cache_hit/ { hits += $2 } /^cache_miss/ { print $2 } END { print hits }' | xargs)" "0 5"
  works else/where/build/bin/main
}

# sccache keys on the absolute path that nvcc hands to its own tools, so each checkout is mounted at one place.
# bats test_tags=slow
@test "through Redis, sccache serves every compile of a second checkout" {
  from_deps sccache
  need sccache
  unshare -rm true || skip "needs user namespaces"
  start_redis
  export SCCACHE_REDIS_ENDPOINT=redis://127.0.0.1:$PORT SCCACHE_SERVER_UDS=$PWD/socket CUDASEP_LAUNCHER=sccache
  mkdir src
  for folder in one else/where; do
    checkout $folder
    # shellcheck disable=SC2016
    run -0 unshare -rm sh -ec 'mount --bind "$1" src; make -s -C src; sccache --stop-server' sh $folder 3>&-
  done
  assert_equal "$(awk '/^Cache misses  / { print $3 }' <<< "$output")" 0
  (($(awk '/^Cache hits  / { print $3 }' <<< "$output") >= 5))
  works else/where/build/bin/main
}
