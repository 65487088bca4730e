#!/usr/bin/env bats
# What was stored by the tools of earlier releases links and loads with today's.
# shellcheck disable=SC2030,SC2031,SC2034 # each test sets its own role, and the helpers read ROUTE
# bats file_tags=slow
load fixture
load releases

@test "objects, device links and libraries" {
  need_history
  first cudasep-cc -dlink a.o common.o -o a.dlink.o
  run -0 cudasep-link --cudasep-explain g++ -shared a.o common.o a.dlink.o "${CUDART_SHARED[@]}" -o liba.so
  refute_contains "$output" "setting a.dlink.o aside"
  first cudasep-cc -cudart shared -shared b.o common.o -o libb.so
  run -0 cudasep-link g++ main.o -L. -la -lb -o main
  assert_equal "$output" ""
  launches_from liba.so libb.so
  assert_equal "$(cudasep check --json main)" "$(first cudasep check --json main)"
}

@test "sealed archives, beside one of today" {
  need_history
  first cudasep-cc -lib --cudasep-seal --cudasep-symbol-prefix=a a.o common.o -o liba.a
  cudasep-cc -lib --cudasep-seal --cudasep-symbol-prefix=b b.o common.o -o libb.a
  cudasep-link g++ main.o liba.a libb.a "${CUDART_SHARED[@]}" -o main
  launches_from main main
  cudasep check main
}

@test "a group with a hub" {
  need_history
  for name in a b; do g++ -shared -x c /dev/null -Wl,-soname,lib$name.so -o lib$name.so; done
  local group=(--cudasep-symbol-prefix=both g++ -shared -L. "${CUDART_SHARED[@]}")
  first cudasep-cc -dlink a.o b.o common.o -o hub.o
  first cudasep-link --cudasep-role=hub "${group[@]}" hub.o common.o -Wl,--no-as-needed -la -lb -o libhub.so
  first cudasep-link --cudasep-role=member "${group[@]}" a.o -Wl,--no-as-needed -lhub -o liba.so
  first cudasep-link --cudasep-role=member "${group[@]}" b.o -Wl,--no-as-needed -lhub -o libb.so
  g++ main.o -L. -la -lb -Wl,-rpath-link,. -o main
  launches_from libhub.so libhub.so
  cudasep check main
}

@test "bound libraries, and a library in parts" {
  need_history second
  second cudasep-cc -cudart shared -shared a.o common.o -o liba.so
  CUDASEP_CACHE=cache second cudasep-cc --cudasep-incremental -cudart shared -shared b.o common.o -o libb.so
  run -0 cudasep-link g++ main.o -L. -la -lb -o main
  assert_equal "$output" ""
  launches_from liba.so libb.so
  cudasep check main
  shared cudasep-cc common.o
  second cudasep-cc -cudart shared -shared a.o common.o -o liba.so
  launches_from liba.so libb.so
  cudasep check main
}

@test "an import is still known to be current, or stale" {
  need_history second
  module core.o <<< '__device__ int triple(int x) { return 3 * x; }'
  module user.o <<< '__device__ int triple(int); __global__ void use(int *p) { *p = triple(*p); }'
  second cudasep-cc -cudart shared -shared core.o -o libcore.so
  second cudasep-cc -cudart shared -shared user.o -L. -lcore -o libuser.so
  cudasep check libuser.so
  module core.o <<< '__device__ int triple(int x) { return 4 * x; }'
  cudasep-cc -cudart shared -shared core.o -o libcore.so
  run -1 cudasep check libuser.so
  assert_contains "$output" stale-import
}

@test "joined libraries and a stored image, alone and beside a library of today" {
  export CUDASEP_ROLE=joined
  need_history second
  shared_by() { "$@" -arch="$ARCH" -cudart shared -shared common.o; }
  for_both shared_by second cudasep-cc %.o -o lib%.so
  second cudasep-link g++ main.o -L. -la -lb "${CUDART_SHARED[@]}" -o main
  launches_from main main
  cudasep check main
  shared_by cudasep-cc b.o -o libb.so
  run -0 reached ./main
  refute_contains "$output" UNREGISTERED
  if have_gpu; then assert_equal "$(./main)" "579 444 579"; fi
  cudasep check main
}

@test "a joined library lies beneath a plugin of today, and a plugin above a library of today" {
  export CUDASEP_ROLE=joined
  need_history second
  local counter=$ROOT/tests/joined/counter tools
  second cudasep-cc -arch="$ARCH" -dc -fPIC "$counter"/{core,a,b}.cu
  cc "$counter/steps.c" -ldl -lpthread -o steps
  for tools in "second:" ":second"; do
    second cudasep-cc -cudart shared -shared core.o -o libcore.so
    for name in a b; do ${tools#*:} cudasep-cc -cudart shared -shared $name.o -L. -lcore -o lib$name.so; done
    ${tools%:*} cudasep-cc -cudart shared -shared core.o -o libcore.so
    for first in +a +core; do
      run -0 reached ./steps $first +a +b a b a
      [[ $output =~ ^(lib[a-z]+.so)\  ]]
      assert_equal "$output" "${BASH_REMATCH[1]} ${BASH_REMATCH[1]} ${BASH_REMATCH[1]}"
      if have_gpu; then assert_equal "$(./steps $first +a +b a b a)" "1 11 12"; fi
    done
  done
}

# A variable that a uploads and b only reads, in objects of the last release.
following_objects() {
  echo "$RESULT"'
__constant__ int table;
__global__ void read_table(int *out) { *out = table; }
void upload(int value) { cudaMemcpyToSymbol(table, &value, sizeof value); }
int fetch() { return RESULT(read_table); }' > common.cu
  echo 'void upload(int); int fetch(); extern "C" int run_a() { upload(7); return fetch(); }' > a.cu
  echo 'int fetch(); extern "C" int run_b() { return fetch(); }' > b.cu
  third cudasep-cc -arch="$ARCH" -I"$EXAMPLE" -dc -fPIC a.cu b.cu common.cu
}

@test "objects, archives and device links of the last release still follow, in its libraries and in today's" {
  need_history third
  following_objects
  follow() { cudasep-link g++ main.o -L. -la -lb -o main; assert_equal "$(printed)" "7 7 7"; cudasep check main; }
  for_both third cudasep-cc -cudart shared -shared %.o common.o -o lib%.so
  follow
  ar rcs libcommon.a common.o
  for ROUTE in one-step bare-dlink; do for_both library % %.o libcommon.a; follow; done
  for_both third cudasep-cc -dlink %.o common.o -o %.dlink.o
  host_linked cudasep-link g++ %.o common.o %.dlink.o
  follow
}

@test "uploads follow between a library of the last release and one of today, either way" {
  need_history third
  following_objects
  for name in a b; do
    ROUTE=one-step for_both library % %.o common.o
    third cudasep-cc -cudart shared -shared $name.o common.o -o lib$name.so
    cudasep-link g++ main.o -L. -la -lb -o main
    assert_equal "$(printed)" "7 7 7"
    cudasep check main
  done
}
