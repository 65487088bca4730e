#!/usr/bin/env bats
# shellcheck disable=SC2016 # Make's own $
# Joined libraries that load together.
load project

# Two groups of the same objects. In `left`, two members list table.cu; in `right` it is an archive.
two_groups() {
  prints_both count_seven peek
  project << 'END'
CUDASEP_GROUPS   := left right
CUDASEP_SHARED   := counter counts peeks counter2 counts2 peeks2
CUDASEP_STATIC   := table
CUDASEP_PROGRAMS := main
LDFLAGS := -Wl,-z,defs

left_MEMBERS    := counter counts peeks
counter_SOURCES := counter.cu
counts_SOURCES  := counts.cu table.cu
counts_VERSION  := 2.1
peeks_SOURCES   := peeks.cu table.cu
peeks_USES      := counter

right_MEMBERS       := counter2 counts2 peeks2
right_SYMBOL_PREFIX := other
table_SOURCES    := table.cu
counter2_SOURCES := counter.cu
counts2_SOURCES  := counts.cu
counts2_USES     := table
peeks2_SOURCES   := peeks.cu
peeks2_USES      := counter2 table

main_SOURCES := main.c
main_USES    := left
END
}

COUNTS="to-symbol:libleft.so launch:libleft.so"
PEEKS="launch:libleft.so from-symbol:libleft.so"

@test "members call each other's device functions and name each other's kernels and variables" {
  built groups two_groups
  gives "7 107" "$COUNTS $PEEKS" build/bin/main
  make -q
  make -s check
}

@test "control: without the group the device link fails" {
  copy_of_built groups two_groups
  run -2 make CUDASEP_GROUPS= left_MEMBERS= main_USES=counts counts
  assert_contains "$output" "count(int)"
}

@test "a member's static initializer launches a kernel" {
  copy_of_built groups two_groups
  printf '%s\n' 'extern "C" int count_seven();' 'static int early = count_seven();' > early.cpp
  make -s peeks_SOURCES='peeks.cu table.cu early.cpp' peeks_USES='counter counts'
  gives "14 114" "$COUNTS launch:libleft.so $PEEKS" build/bin/main
}

@test "dlopen of any one member, and again after closing it" {
  built groups two_groups
  gives "7 14" "$COUNTS launch:libleft.so" "$(calls_program)" build/lib/libcounts.so:count_seven{,}
  gives 100 "to-symbol:libleft.so $PEEKS" "$(calls_program)" build/lib/libpeeks.so:peek
  gives "7 14" "$COUNTS launch:libleft.so" "$(calls_program)" build/lib/libcounts.so:count_seven close build/lib/libcounts.so:count_seven
}

@test "two groups of the same objects keep apart in one process" {
  built groups two_groups
  gives "7 7 107 107" "$COUNTS ${COUNTS//left/right} ${PEEKS//left/right} $PEEKS" "$(calls_program)" \
    build/lib/lib{counts,counts2}.so:count_seven build/lib/lib{peeks2,peeks}.so:peek
}

@test "a consumer links one installed member with plain g++" {
  copy_of_built groups two_groups
  make -s install PREFIX="$PWD/prefix" clean
  prints consumer.c 'count_seven()'
  g++ -x c consumer.c -Lprefix/lib -lcounts -Wl,-rpath,"$PWD/prefix/lib" -o consumer
  gives 7 "$COUNTS" ./consumer
}

@test "a member may be hidden, unless it has device code in common with another" {
  copy_of_built groups two_groups
  run -2 make main peeks_VISIBILITY=hidden
  assert_contains "$output" "'peeks' is hidden and has table.cu in common"
  make -s main peeks_VISIBILITY=hidden peeks_SOURCES=peeks.cu peeks_USES='counter counts'
  gives "7 107" "$COUNTS $PEEKS" build/bin/main
}

@test "an edit relinks one member, the hub and the programs" {
  copy_of_built groups two_groups
  returns extra.c extra 1
  assert_equal "$(made -j4 counter_SOURCES='counter.cu extra.c')" "counter.dlink.o extra.c.o libcounter.so libleft.so main"
  gives "7 107" "$COUNTS $PEEKS" build/bin/main
}

@test "a program takes the members' common code from them, and not again from the archive" {
  cat > bias.cu << 'END'
__device__ int bias;
static void upload(int value) { cudaMemcpyToSymbol(bias, &value, sizeof value); }
static void (*volatile backend)(int);
static struct Choose { Choose() { backend = upload; } } choose;
extern "C" int set_bias() { backend(123); return 0; }
END
  returns one.c one 'set_bias()'
  returns two.c two 'set_bias()'
  prints main.c 'one()'
  project << 'END'
CUDASEP_STATIC   := bias
CUDASEP_SHARED   := one two
CUDASEP_GROUPS   := hub
CUDASEP_PROGRAMS := main
hub_MEMBERS  := one two
bias_SOURCES := bias.cu
one_SOURCES  := one.c
two_SOURCES  := two.c
one_USES     := bias
two_USES     := bias
main_SOURCES := main.c
main_USES    := hub
END
  make -s
  assert_equal "$(reached build/bin/main)" libhub.so
  refute_contains "$(nm build/bin/main)" " T set_bias"
}
