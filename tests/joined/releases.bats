#!/usr/bin/env bats
# Joined libraries from the release before, beside today's. The first library to be loaded leads, with its own code.
# bats file_tags=slow
load fixture
load ../link/releases

# linked_by RELEASE NAME INPUT...
linked_by() {
  if [[ $1 == today ]]; then library "${@:2}"; else third cudasep-cc -cudart shared -shared "${@:3}" -L. -o "lib$2.so"; fi
}

@test "libraries of both releases share a variable, early and late, whichever leads" {
  git -C "$ROOT" cat-file -e "$THIRD_RELEASE" 2> /dev/null || skip "needs the repository's history"
  for releases in "third third third" "third today today" "third third today" "today third third" "today today third"; do
    read -r core a b <<< "$releases"
    linked_by "$core" core core.o
    linked_by "$a" a a.o -lcore
    linked_by "$b" b b.o -lcore
    gives "1 11 12" "liba.so liba.so liba.so" ./steps +a +b a b a
    gives "1 11 12" "liba.so LINKED liba.so" ./steps +a a +b b a
  done
}

@test "a new plugin reads an earlier core's constant and calls its virtual function, and the reverse" {
  git -C "$ROOT" cat-file -e "$THIRD_RELEASE" 2> /dev/null || skip "needs the repository's history"
  local common="$RESULT"'
struct Shape { __device__ virtual int area() = 0; };
extern __device__ Shape *shape;
extern __constant__ int side;'
  module shapes.o <<< "$common"'
__device__ Shape *shape;
__constant__ int side;
struct Square : Shape { __device__ int area() override { return side * side; } };
__global__ void make(int *) { shape = new Square; }
EXPORT int run_core() { int five = 5; cudaMemcpyToSymbol(side, &five, sizeof five); return RESULT(make); }'
  module ask.o <<< "$common"'
__global__ void ask(int *result) { *result = shape->area() + side; }
EXPORT int run_late() { return RESULT(ask); }'
  for releases in "third today" "today third"; do
    linked_by "${releases% *}" core shapes.o
    linked_by "${releases#* }" late ask.o -lcore
    gives "0 30" "libcore.so LINKED" ./steps +core core +late late
  done
}
