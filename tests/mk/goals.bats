#!/usr/bin/env bats
# shellcheck disable=SC2016 # Make's own $
# help, clean, check, install and compile_commands.json.
load project

@test "output is one short line a step, commands with V=1, and nothing with -s" {
  small_project
  assert_equal "$(make build/obj/main/main.c.o)" "  CC      build/obj/main/main.c.o"
  assert_contains "$(make V=1 numbers)" "cudasep-link g++ -shared"
  assert_equal "$(make -s)" ""
  assert_contains "$(make help)" "numbers: build/lib/libnumbers.so"
}

@test "clean removes what was built, under old names too, and needs no toolkit" {
  small_project
  make -s numbers_VERSION=1.0
  make -s clean CUDASEP_NVCC=/no/nvcc
  [[ ! -e build ]]
  make -s -j4
  make -s -j4 clean all
  assert_equal "$(build/bin/main)" 41
}

@test "clean leaves alone what it did not make" {
  small_project
  mkdir lib obj
  touch lib/mine.c obj/mine.o
  local before
  before=$(find . | sort)
  make -s CUDASEP_BUILD=.
  assert_equal "$(bin/main)" 41
  make -q CUDASEP_BUILD=.
  make -s clean CUDASEP_BUILD=.
  assert_equal "$(find . | sort)" "$before"
}

@test "a project extends check and clean" {
  small_project 'check: ; $(main_OUTPUT) > checked' 'clean: ; rm checked'
  assert_contains "$(make check)" "CHECK   build/bin/main"
  assert_equal "$(cat checked)" 41
  make -s clean
  [[ ! -e checked && ! -e build ]]
}

@test "install stages a tree that runs where it lands, and uninstall removes it" {
  need pkg-config
  small_project
  mkdir -p include/numbers
  echo 'int one(void);' > include/numbers/one.h
  local stage="$PWD/my stage" flags
  local settings=(DESTDIR="$stage" PREFIX=/opt/n CUDASEP_LIBDIR=lib64 numbers_VERSION=1.2 numbers_INCLUDES=include
    numbers_HEADERS='include/numbers/one.h base.h' CUDASEP_STATIC=inner inner_SOURCES=two.c inner_INSTALL=0)
  make -s install "${settings[@]}"
  assert_equal "$(cd "$stage/opt/n" && find . ! -type d -printf '%P %y\n' | sort)" "bin/main f
include/base.h f
include/numbers/one.h f
lib64/libnumbers.so l
lib64/libnumbers.so.1 l
lib64/libnumbers.so.1.2 f
lib64/pkgconfig/numbers.pc f"
  cp -a "$stage/opt/n" moved
  make -s uninstall clean "${settings[@]}"
  assert_equal "$(find "$stage" ! -type d)" ""
  assert_equal "$(moved/bin/main)" 41

  export PKG_CONFIG_PATH=moved/lib64/pkgconfig
  assert_equal "$(pkg-config --modversion numbers) $(pkg-config --variable=prefix numbers)" "1.2 /opt/n"
  read -ra flags < <(pkg-config --define-prefix --cflags --libs numbers)
  cc -include numbers/one.h main.c "${flags[@]}" -o consumer
  assert_equal "$(LD_LIBRARY_PATH=moved/lib64 ./consumer)" 41
}

@test "compile_commands.json has each object once, names nvcc, and builds nothing" {
  need jq
  small_project
  make -s compile_commands.json main_SOURCES='main.c one.c k.cu'
  assert_equal "$(jq -r '.[].file' compile_commands.json | sort | paste -sd ' ')" "k.cu main.c one.c two.c"
  assert_contains "$(jq -r '.[] | select(.file == "k.cu").command' compile_commands.json)" "/nvcc -dc "
  assert_equal "$(jq -r '.[0].directory' compile_commands.json)" "$PWD"
  [[ ! -e build ]]
}
