#!/usr/bin/env bats
# shellcheck disable=SC2016 # Make's own $
# Targets, their sources and what they use. Host code shows all of this, and builds quickly.
load project

@test "_USES carries include folders, link order and an archive's libraries, whatever the order written" {
  mkdir include
  echo '#define DEEP 100' > include/deep.h
  printf '#include <math.h>\nvolatile double x = 9;\nint low(void) { return (int)cbrt(3 * x); }\n' > low.c
  returns middle.c middle 'low() + 10'
  returns high.c high 'middle() + 1000'
  prints main.c 'high() + DEEP'
  sed -i '1i #include "deep.h"' main.c
  project << 'END'
CUDASEP_STATIC   := low middle high
CUDASEP_PROGRAMS := main backwards
low_SOURCES    := low.c
low_INCLUDES   := include
low_LDLIBS     := -lm
middle_SOURCES := middle.c
middle_USES    := low
high_SOURCES   := high.c
high_USES      := middle
main_SOURCES   := main.c
main_USES      := high
backwards_SOURCES := main.c
backwards_USES    := low middle high
CUDASEP_LINKER := $(CC)
END
  make -s -j4
  assert_equal "$(build/bin/main) $(build/bin/backwards)" "1113 1113"
}

@test "a source compiles once for equal flags and again for others; equal names in two folders are two files" {
  returns x/part.c x NUMBER
  returns y/part.c y 10
  prints main.c 'x() + y()'
  project << 'END'
CUDASEP_STATIC   := both
CUDASEP_PROGRAMS := a b c
both_SOURCES  := x/part.c y/part.c
both_CPPFLAGS := -DNUMBER=1
a_SOURCES  := main.c
a_USES     := both
a_CPPFLAGS := -DNUMBER=1 # as for both
b_SOURCES  := ./main.c y/../x/part.c $(abspath y/part.c) x/part.c
b_CPPFLAGS := -DNUMBER=1
c_SOURCES  := $(b_SOURCES)
c_CPPFLAGS := -DNUMBER=2
END
  assert_equal "$(make -j4 | grep -c '^  CC ')" 6
  assert_equal "$(build/bin/a) $(build/bin/b) $(build/bin/c)" "11 11 12"
}

@test "flags reach the compiler as written" {
  printf '#include <stdio.h>\nint main(void) { puts(TEXT); }\n' > main.c
  project << 'END'
CUDASEP_PROGRAMS := main
main_SOURCES  := main.c
main.c_CFLAGS := -DTEXT='"a,  b:   $$c \# (d) = %	e"'
END
  make -s all compile_commands.json
  assert_equal "$(build/bin/main)" $'a,  b:   $c # (d) = %\te'
  make -q
  need jq
  rm build/obj/main/main.c.o
  sh -c "$(jq -r '.[0].command' compile_commands.json)"
  assert_contains "$(strings build/obj/main/main.c.o)" $'a,  b:   $c # (d) = %\te'
}

@test "generated sources and headers, with the rules above the include" {
  prints main.c 'made() + MADE'
  sed -i '1i #include "made.h"' main.c
  project << 'END'
gen/made.h: ; mkdir -p gen && sleep 0.2 && echo '#define MADE 2' > $@
gen/made.c: ; mkdir -p gen && echo 'int made(void) { return 40; }' > $@
CUDASEP_STATIC   := made
CUDASEP_PROGRAMS := main
made_SOURCES  := gen/made.c gen/made.h
made_INCLUDES := gen
main_SOURCES  := main.c
main_USES     := made
CUDASEP_CLEAN := gen
END
  make -s -j4
  assert_equal "$(build/bin/main)" 42
  make -s clean
  assert_equal "$(echo *)" "Makefile main.c"
}

@test "objects and libraries from hand-written rules are inputs, and such rules can use the outputs" {
  returns x.c x 1
  returns y.c y 20
  returns z.c z 300
  prints main.c 'x() + y() + z()'
  project 'answer: $(main_OUTPUT) ; $< > $@' 'all: answer' 'own/liby.a: y.o ; mkdir -p own && ar rc $@ $<' \
    'own/libz.so.1: z.c ; mkdir -p own && $(CC) -shared -Wl,-soname,$(@F) $< -o $@' << 'END'
CUDASEP_PROGRAMS := main
main_SOURCES := main.c x.o own/liby.a
main_USES    := own/libz.so.1
END
  make -s -j4
  assert_equal "$(cat answer) $(cd / && "$OLDPWD/build/bin/main")" "321 321"
  returns y.c y 50
  edit y.c
  make -s
  assert_equal "$(cat answer)" 351
}

@test "_WHOLE takes what nothing refers to, also through an archive" {
  returns x.c x 1
  returns y.c y 2
  returns z.c z 3
  project << 'END'
CUDASEP_STATIC := x y z
CUDASEP_SHARED := all-of-x
x_SOURCES := x.c
x_WHOLE   := y
x_USES    := z
y_SOURCES := y.c
z_SOURCES := z.c
all-of-x_WHOLE := x
END
  make -s
  assert_equal "$(exports build/lib/liball-of-x.so)" "x y"
}

@test "_VERSION gives a soname and two links, and can be taken away" {
  small_project
  make -s numbers_VERSION=1.2.3
  assert_equal "$(readlink build/lib/libnumbers.so build/lib/libnumbers.so.1 | paste -sd ' ')" \
    "libnumbers.so.1 libnumbers.so.1.2.3"
  assert_equal "$(needs build/bin/main)" "libnumbers.so.1 libc.so.6"
  make -q numbers_VERSION=1.2.3
  make -s numbers_VERSION=1.2.3 numbers_SOVERSION=1.2
  assert_contains "$(needs build/bin/main)" "libnumbers.so.1.2 "
  make -s numbers_VERSION=2
  make -s numbers_VERSION=1.2.3 numbers_SOVERSION=1.2
  assert_contains "$(needs build/bin/main)" "libnumbers.so.1.2 "
  make -s
  [[ ! -L build/lib/libnumbers.so ]]
  assert_equal "$(build/bin/main)" 41
}

@test "a hidden library exports what is marked or listed, beside a version script and -z defs" {
  returns x.c x 'inner()'
  returns y.c listed 2
  returns inner.c inner 3
  echo '__attribute__((visibility("default"))) int marked(void) { return 4; }' >> x.c
  echo 'V1 { global: marked; local: *; };' > exports.map
  project << 'END'
CUDASEP_STATIC := inner
CUDASEP_SHARED := plain scripted
inner_SOURCES := inner.c
plain_SOURCES := x.c y.c
plain_USES    := inner
plain_VISIBILITY := hidden
plain_EXPORTS    := list*
$(foreach name,SOURCES USES VISIBILITY EXPORTS,$(eval scripted_$(name) := $(plain_$(name))))
scripted_LDFLAGS := -Wl,--version-script,exports.map -Wl,-z,defs
END
  make -s
  assert_equal "$(exports build/lib/libplain.so)" "listed marked"
  assert_equal "$(exports build/lib/libscripted.so)" "V1 listed@@V1 marked@@V1"
}

@test "a plugin in _USES is built, and not linked" {
  small_project
  assert_contains "$(made main CUDASEP_PLUGINS=extra extra_SOURCES=two.c extra_FILENAME=extra.mod main_USES='numbers extra')" \
    extra.mod
  refute_contains "$(needs build/bin/main)" extra
}

@test "a library and an archive of one name; the archive takes one source twice, and a prebuilt one, whole" {
  need pkg-config
  returns base.c base 1
  returns precision.c NAME SIZE
  returns old.c old 100
  cc -fPIC -c old.c
  ar rcs lib+old.a old.o
  prints main.c 'base() + single() + twofold() + old()'
  project << 'END'
CUDASEP_SHARED   := x
CUDASEP_STATIC   := archive f d
CUDASEP_PROGRAMS := main
f_SOURCES  := precision.c
f_CPPFLAGS := -DNAME=single -DSIZE=4
d_SOURCES  := precision.c
d_CPPFLAGS := -DNAME=twofold -DSIZE=8
archive_SOURCES  := base.c
archive_WHOLE    := f d lib+old.a
archive_FILENAME := libx.a
x_WHOLE      := archive
main_SOURCES := main.c
main_USES    := archive
END
  make -s all install PREFIX="$PWD/prefix"
  assert_equal "$(ar t build/lib/libx.a | sort | xargs)" "base.c.o old.o precision.c.o precision.c.o"
  assert_equal "$(exports build/lib/libx.so)" "base old single twofold"
  assert_equal "$(build/bin/main)" 113
  cc main.c prefix/lib/libx.a -o alone
  assert_equal "$(./alone)" 113
  read -ra flags < <(PKG_CONFIG_PATH=prefix/lib/pkgconfig pkg-config --libs archive)
  cc main.c "${flags[@]}" -o packaged
  make -q
}
