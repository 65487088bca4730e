#!/usr/bin/env bats
# shellcheck disable=SC2016 # Make's own $
# What is made again, and what is not.
load project

@test "a second make does nothing, and -q agrees" {
  small_project
  run -1 make -q
  assert_equal "$(made -j4)" "libnumbers.so main main.c.o one.c.o two.c.o"
  assert_equal "$(build/bin/main)" 41
  assert_equal "$(made)" ""
  assert_equal "$(made V=1 CUDASEP_LAUNCHER=env)" ""
  make -q
  run -1 make -q CFLAGS=-O1
  make -q
}

@test "-n and -q write nothing, before a build or after" {
  small_project
  assert_contains "$(make -n -j2 all compile_commands.json install PREFIX="$PWD/prefix")" cudasep-link
  assert_equal "$(echo *)" "Makefile base.h main.c one.c two.c"
  make -s
  assert_contains "$(make -n -j2 CFLAGS=-O1)" "-O1"
  assert_equal "$(made)" ""
}

@test "a changed header, a removed one, and one in an -isystem folder" {
  small_project
  make -s
  echo '#define BASE 50' > base.h
  edit base.h
  assert_equal "$(made)" "libnumbers.so main one.c.o"
  assert_equal "$(build/bin/main)" 51

  mkdir system
  mv base.h system
  make -s numbers_CPPFLAGS='-isystem system'
  echo '#define BASE 60' > system/base.h
  edit system/base.h
  make -s numbers_CPPFLAGS='-isystem system'
  assert_equal "$(build/bin/main)" 61

  rm -r system
  returns one.c one 70
  edit one.c
  make -s numbers_CPPFLAGS='-isystem system'
  assert_equal "$(build/bin/main)" 70
}

@test "changed flags rebuild what they reach, and so does taking them away" {
  small_project
  make -s
  assert_equal "$(made two.c_CFLAGS=-DX)" "libnumbers.so main two.c.o"
  assert_equal "$(made)" "libnumbers.so main two.c.o"
  assert_equal "$(made main_LDFLAGS=-s)" main
  assert_equal "$(made main_LDFLAGS=' -s  ')" ""
  assert_equal "$(made main_LDFLAGS=-s CUDASEP_ARCHS='75 80')" ""
}

@test "a removed source leaves the library and the archive" {
  small_project
  make -s CUDASEP_STATIC=parts parts_SOURCES='one.c two.c'
  assert_contains "$(exports build/lib/libnumbers.so)" two
  assert_equal "$(made CUDASEP_STATIC=parts parts_SOURCES=one.c numbers_SOURCES=one.c)" "libnumbers.so libparts.a main"
  refute_contains "$(exports build/lib/libnumbers.so)" two
  assert_equal "$(ar t build/lib/libparts.a)" one.c.o
}

@test "a toolkit or a compiler that changed under the same name" {
  small_project
  mkdir bin
  printf '#!/bin/sh\n[ "$1" != --version ] || cat "$0.version"\nexec %s "$@"\n' "$NVCC" > bin/nvcc
  printf '#!/bin/sh\n[ "$1" != --version ] || cat "$0.version"\nexec gcc "$@"\n' > bin/cc
  chmod +x bin/*
  touch bin/nvcc.version bin/cc.version
  export CUDASEP_NVCC=$PWD/bin/nvcc CC=bin/cc
  local all
  all=$(made)
  echo "V$CUDA_RELEASE.999" > bin/nvcc.version
  assert_equal "$(made)" "$all"
  echo 'a newer one' > bin/cc.version
  assert_equal "$(made)" "$all"
  assert_equal "$(NVCC_APPEND_FLAGS=-lineinfo made)" "$all"
}

@test "a step that failed after writing its output runs again" {
  small_project
  make -s
  printf '#!/bin/sh\n"$@"\nexit 1\n' > fails
  chmod +x fails
  run -2 make CUDASEP_LAUNCHER=./fails two.c_CFLAGS=-Dtwo=other
  assert_equal "$(made)" "libnumbers.so main two.c.o"
  assert_equal "$(exports build/lib/libnumbers.so)" "one two"
}

@test "a project's own Make settings change nothing" {
  small_project
  sed -i '1i .ONESHELL:\n.SECONDEXPANSION:\n.DELETE_ON_ERROR:\nSHELL := bash\nMAKEFLAGS += --no-print-directory -rR\nexport' Makefile
  make -n > /dev/null
  [[ ! -e build ]]
  assert_contains "$(made)" libnumbers.so
  assert_equal "$(build/bin/main)" 41
  make -q
  run -2 make two.c_CFLAGS=--nonsense
}

@test "a version script relinks its library" {
  small_project
  echo '{ global: one; local: *; };' > exports.map
  make -s numbers_LDFLAGS=-Wl,--version-script=exports.map
  assert_equal "$(exports build/lib/libnumbers.so)" one
  echo '{ global: one; two; local: *; };' > exports.map
  edit exports.map
  assert_equal "$(made numbers_LDFLAGS=-Wl,--version-script=exports.map)" "libnumbers.so main"
  assert_equal "$(exports build/lib/libnumbers.so)" "one two"
}

@test "a list too long for a command line goes through a file, which is exact too" {
  returns one.c one 1
  cc -c -x c /dev/null -o empty.o
  local folder number
  folder=objects$(printf '/%0200d' 1 2 3)
  mkdir -p "$folder"
  for number in {1..250}; do cp empty.o "$folder/$number.o"; done
  project << END
CUDASEP_SHARED := long
CUDASEP_STATIC := parts
long_SOURCES   := one.c \$(wildcard $folder/*.o)
parts_SOURCES  := \$(long_SOURCES)
END
  make -n > /dev/null
  [[ ! -e build ]]
  make -s -j2
  assert_equal "$(ar t build/lib/libparts.a | wc -l)" 251
  make -q
  rm "$folder/7.o"
  assert_equal "$(made)" "liblong.so libparts.a long.dlink.o"
  assert_equal "$(ar t build/lib/libparts.a | wc -l)" 250
}

@test "a CRLF Makefile in a folder with a space and a quote, with absolute paths" {
  mkdir "it's here"
  cd "it's here"
  small_project
  sed -i 's|one.c|$(CURDIR)/one.c|; 1i CUDASEP_BUILD := $(CURDIR)/out\nnumbers_INCLUDES := $(CURDIR)' Makefile
  sed -i 's/$/\r/' Makefile
  make -s all compile_commands.json
  assert_equal "$(out/bin/main)" 41
  make -q
}

@test "a build in another folder, through VPATH" {
  small_project
  mkdir elsewhere
  cd elsewhere
  make -s -f ../Makefile VPATH=..
  assert_equal "$(build/bin/main)" 41
  make -q -f ../Makefile VPATH=..
}
