#!/usr/bin/env bats
# Installing, packaging, and the set-up that `make` does by itself.
load helpers

setup() { cd "$BATS_TEST_TMPDIR" || return; }

install_built() { "$ROOT/install.sh" --programs "$CUDASEP_BIN" "$@"; }

need_checkout() { git --git-dir="$ROOT/.git" rev-parse HEAD &> /dev/null || skip "needs a git checkout"; }

# only_tools_in FOLDER COMMAND...: the programs under test are off PATH.
only_tools_in() { env -u CUDASEP_BIN PATH="$1:${PATH//"$CUDASEP_BIN:"/}" "${@:2}"; }

# builds_a_template PREFIX
builds_a_template() {
  only_tools_in "$PWD/$1/bin" cudasep new shared-libraries project
  only_tools_in "$PWD/$1/bin" make -C project CUDASEP_ARCHS="${ARCH#sm_}" check
}

# bats test_tags=slow
@test "installed from the source archive by install.sh, cudasep builds a template" {
  need_checkout
  git clone -q "$ROOT" clone
  make -C clone dist
  tar -xf clone/cudasep-*.tar.gz
  env CFLAGS=-O0 cudasep-*/install.sh --prefix prefix
  rm -rf clone cudasep-*
  builds_a_template prefix
}

# bats test_tags=slow
@test "where the system has no headers, make fetches them into the clone, and the installation outlives it" {
  need_checkout
  need apt-get
  git clone -q "file://$ROOT" "a clone"
  make -s -C "a clone" -j "$(nproc)" install PREFIX="$PWD/prefix" CFLAGS=-O0 PKG_CONFIG=absent
  rm -rf "a clone"
  assert_contains "$(ldd prefix/bin/cudasep | grep libxxhash)" prefix/bin/../lib/cudasep
  builds_a_template prefix
}

@test "a vendored copy builds a template with no install" {
  need_checkout
  cp -r "$ROOT/templates/shared-libraries" project
  mkdir project/cudasep
  git -C "$ROOT" archive HEAD | tar -xC project/cudasep
  only_tools_in /nonexistent make -C project CUDASEP_MK=cudasep/mk/cudasep.mk CFLAGS_FOR_BUILD=-O0 \
    CUDASEP_ARCHS="${ARCH#sm_}" check
}

@test "make install stages a tree that works where it lies, and make uninstall removes only cudasep's files" {
  local stage="$PWD/it's staged"
  mkdir -p "$stage/opt/x/bin"
  touch "$stage/opt/x/bin/other"
  ln -s "${CUDASEP_BIN%/*}" built
  make -C "$ROOT" -o tools BUILD="$PWD/built" install DESTDIR="$stage" PREFIX=/opt/x
  assert_equal "$("$stage/opt/x/bin/cudasep" --makefile)" "$(realpath "$stage/opt/x/include/cudasep.mk")"
  assert_contains "$("$stage/opt/x/bin/cudasep" new)" shared-libraries
  make -C "$ROOT" uninstall DESTDIR="$stage" PREFIX=/opt/x
  assert_equal "$(find "$stage" ! -type d)" "$stage/opt/x/bin/other"
}

@test "installing again leaves no file of the older version" {
  install_built --prefix prefix
  touch prefix/include/cudasep/older.mk
  install_built --prefix prefix
  [[ -f prefix/include/cudasep.mk && ! -e prefix/include/cudasep/older.mk ]]
}

@test "install.sh refuses bad arguments before it writes anything" {
  run -2 "$ROOT/install.sh" --prefix
  assert_contains "$output" "--prefix needs a folder"
  run -2 "$ROOT/install.sh" --prefx here
  assert_contains "$output" "unknown option --prefx"
  touch file
  run -2 install_built --prefix file/below
  assert_contains "$output" "cannot write to $PWD/file"
  run -2 "$ROOT/install.sh" --programs . --prefix prefix
  [[ ! -e prefix ]]
}

@test "the man pages are well formed, and name every option of the programs' help" {
  need groff
  cd "$BATS_TEST_TMPDIR"
  ln -s "$ROOT/man" man1
  for help in "cudasep --help" "cudasep-cc --cudasep-help" "cudasep-link --cudasep-help"; do
    program=${help% *}
    assert_equal "$(groff -man -ww -z "man1/$program.1" 2>&1)" ""
    page=$(groff -man -Tascii -P-cbou -rHY=0 -rLL=200n "man1/$program.1")
    for option in $($help | grep -oE -- '^ +--[a-z-]+'); do assert_contains "$page" "$option"; done
  done
}

@test "bash completion offers commands, templates, options and values" {
  # shellcheck source=integrations/completion.bash
  source "$ROOT/integrations/completion.bash"
  offered() {
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMPREPLY=()
    "$(complete -p "$1" | awk '{ print $(NF - 1) }')" "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[*]}"
  }
  assert_equal "$(offered cudasep in)" inspect
  assert_equal "$(offered cudasep new cm)" cmake
  assert_equal "$(offered cudasep check --js)" --json
  assert_equal "$(offered cudasep check ma)" ""
  assert_equal "$(offered cudasep-cc --cudasep-bi)" --cudasep-bind=
  assert_equal "$(offered cudasep-link --cudasep-bind = re)" registration
}

# A copy of scripts/ that sees only the basic commands, and whatever the test adds to ./bin.
bare_machine() {
  mkdir bin checkout
  cp -r "$ROOT/scripts" checkout
  for program in bash cc dirname realpath head rm mkdir cp flock grep mktemp id; do ln -s "$(type -P $program)" bin; done
}

bare_setup() { PATH=$PWD/bin CONDA_EXE='' CUDASEP_NVCC='' CUDA_HOME=/nonexistent checkout/scripts/setup "$@"; }

# bats test_tags=slow
@test "GCC 9 and glibc 2.28 build programs that work" {
  local old=$ROOT/.deps/gcc-9/bin/x86_64-conda-linux-gnu-gcc library
  [[ -x $old ]] || skip "needs GCC 9 in .deps/gcc-9"
  pkg-config --exists libzstd liblz4 libxxhash || skip "needs the system's headers"
  # This compiler sees none of the system's folders.
  mkdir libraries
  for library in libzstd.so liblz4.so libxxhash.so libstdc++.so.6; do ln -s "$(cc -print-file-name=$library)" libraries; done
  ln -s "$(pkg-config --variable=includedir libzstd)"/{zstd*,lz4,xxhash}.h libraries
  make -s -C "$ROOT" -j "$(nproc)" BUILD="$PWD/old" CC="$old" CFLAGS='-O0 -Werror=implicit-function-declaration' \
    CPPFLAGS="-I$PWD/libraries" LDFLAGS="-L$PWD/libraries -Wl,--allow-shlib-undefined"
  echo '__global__ void work() {} void run() { work<<<1, 1>>>(); }' > a.cu
  old/bin/cudasep-cc -arch="$ARCH" -rdc=true -fPIC -shared a.cu -o liba.so
  assert_contains "$(old/bin/cudasep inspect liba.so)" "work()"
}

@test "setup prints the one command when it has no way to install" {
  bare_machine
  run -1 bare_setup nvcc
  assert_contains "${lines[0]}" "nvcc is missing"
  assert_contains "${lines[1]}" "conda create -p $PWD/checkout/.deps/nvcc -c conda-forge cuda-nvcc-impl"
}

@test "setup neither runs sudo nor installs with apt" {
  bare_machine
  for program in sudo apt-get; do printf '#!/bin/sh\necho "%s $*" >> "%s/calls"\nexit 1\n' $program "$PWD" > bin/$program; done
  printf '#!/bin/sh\necho amd64\n' > bin/dpkg
  chmod +x bin/{sudo,apt-get,dpkg}
  ln -s "$(type -P cat)" bin
  run -1 bare_setup libraries
  assert_contains "${lines[-1]}" "sudo apt-get install pkg-config libzstd-dev"
  assert_equal "$(cut -d ' ' -f 1-5 calls)" $'apt-get -qq -c apt.conf update\napt-get -qq -c apt.conf download'
}

@test "an xxHash before 0.8 is not used" {
  need pkg-config
  bare_machine
  ln -s "$(type -P pkg-config)" "$(type -P as)" "$(type -P ld)" bin
  pkg-config --exists libzstd liblz4 libxxhash || skip "needs the system's headers"
  cd checkout
  find_libraries() { PATH=$BATS_TEST_TMPDIR/bin CONDA_EXE='' scripts/find-libraries build cc; }
  find_libraries
  assert_contains "$(< build/obj/libraries.libs)" -lxxhash
  printf 'Name: xxhash\nDescription: old\nVersion: 0.7.3\nLibs: -lxxhash\n' > libxxhash.pc
  PKG_CONFIG_PATH=$PWD run -1 find_libraries
  assert_contains "$output" "xxHash 0.8 is missing"

  echo '#define XXH_VERSION_NUMBER 703' > xxhash.h
  run ! cc -E -I. -I"$ROOT/src" "$ROOT/src/base/digest.c" -o /dev/null
  assert_contains "$output" "needs xxHash 0.8"
}

@test "the recipes and the changelog name this version" {
  local version
  version=$(< "$ROOT/VERSION")
  assert_contains "$(< "$ROOT/packaging/conda/recipe.yaml")" "version: $version"
  assert_contains "$(cat "$ROOT"/packaging/spack/*/*/packages/cudasep/package.py)" "version(\"$version\""
  assert_contains "$(< "$ROOT/CHANGELOG.md")" "## $version"
}

@test "setup fetches with a conda-style tool, and only once" {
  bare_machine
  # shellcheck disable=SC2016 # the mock's own arguments: create -y -q -p FOLDER
  printf '#!/bin/sh\necho "$*" >> calls\nmkdir -p "$5/bin" && cp "$0" "$5/bin/bats"\n' > bin/mamba
  chmod +x bin/mamba
  bare_setup bats
  bare_setup bats
  assert_equal "$(< calls)" "create -y -q -p $PWD/checkout/.deps/bats --override-channels -c conda-forge bats-core"
}

# bats test_tags=slow
@test "pip builds the sdist into a wheel, which serves as a build requirement, with its own libraries, and CMake finds it" {
  need python3 cmake
  python3 -m venv --system-site-packages venv || skip "needs Python's venv"
  PYTHONPATH=$ROOT/packaging/python python3 -Bc 'import cudasep_backend; cudasep_backend.build_sdist(".")'
  CFLAGS=-O0 venv/bin/pip wheel -q --no-index --no-cache-dir -w wheels cudasep-*.tar.gz
  mkdir extension
  cp "$ROOT"/examples/two-libraries/*.{cu,cuh} extension
  printf '[build-system]\nrequires = ["cudasep"]\nbuild-backend = "backend"\nbackend-path = ["."]\n' > extension/pyproject.toml
  cat > extension/backend.py << END
import subprocess, zipfile
def build_wheel(folder, config_settings=None, metadata_directory=None):
    subprocess.run("cudasep-cc -arch=$ARCH -rdc=true -fPIC -cudart shared -shared a.cu common.cu -o $PWD/liba.so".split(), check=True)
    with zipfile.ZipFile(f"{folder}/extension-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("extension-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: extension\nVersion: 1\n")
        wheel.writestr("extension-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("extension-1.dist-info/RECORD", "")
    return "extension-1-py3-none-any.whl"
END
  PATH=${PATH//"$CUDASEP_BIN:"/}
  run ! command -v cudasep-cc
  venv/bin/pip wheel -q --no-index --find-links wheels ./extension
  venv/bin/pip install -q --no-index --find-links wheels cudasep
  assert_contains "$(ldd venv/bin/cudasep-g++ | grep libxxhash)" venv/bin/../lib/cudasep
  LD_LIBRARY_PATH=$CUDA_LIB venv/bin/cudasep check liba.so
  assert_equal "$(venv/bin/cudasep-gcc -dumpversion)" "$(gcc -dumpversion)"
  venv/bin/cudasep new shared-libraries project
  [[ -f $(venv/bin/cudasep --makefile) ]]
  printf 'cmake_minimum_required(VERSION 3.19)\nproject(p NONE)\nfind_package(cudasep %s REQUIRED)\n' "$(< "$ROOT/VERSION")" > CMakeLists.txt
  PATH=$PWD/venv/bin:$PATH cmake -S . -B build
  assert_contains "$(grep CUDASEP_LINK: build/CMakeCache.txt)" venv/bin/cudasep-link
}
