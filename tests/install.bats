#!/usr/bin/env bats
# Installing, packaging, and the set-up that `make` does by itself.
load helpers

setup() { cd "$BATS_TEST_TMPDIR" || return; }

install_built() { "$ROOT/install.sh" --programs "$CUDASEP_BIN" "$@"; }

need_checkout() { git --git-dir="$ROOT/.git" rev-parse HEAD &> /dev/null || skip "needs a git checkout"; }

# only_tools_in FOLDER COMMAND...: the programs under test are off PATH.
only_tools_in() { env -u CUDASEP_BIN PATH="$1:${PATH//"$CUDASEP_BIN:"/}" "${@:2}"; }

# installs_from SOURCE-FOLDER: which is then removed.
installs_from() {
  CFLAGS=-O0 "$1/install.sh" --prefix "$PWD/prefix"
  rm -rf "$1"
  only_tools_in "$PWD/prefix/bin" cudasep new shared-libraries project
  only_tools_in "$PWD/prefix/bin" make -C project CUDASEP_ARCHS="${ARCH#sm_}" check
}

# bats test_tags=slow
@test "installed from the source archive, cudasep builds a template" {
  need_checkout
  git clone -q "$ROOT" clone
  make -C clone dist
  tar -xf clone/cudasep-*.tar.gz
  installs_from "cudasep-$(< clone/VERSION)"
}

# bats test_tags=slow
@test "installed from a clone that is then removed, cudasep builds a template" {
  need_checkout
  git clone -q "file://$ROOT" "a clone"
  installs_from "a clone"
}

@test "a vendored copy builds a template with no install" {
  need_checkout
  cp -r "$ROOT/templates/shared-libraries" project
  mkdir project/cudasep
  git -C "$ROOT" archive HEAD | tar -xC project/cudasep
  only_tools_in /nonexistent make -C project CUDASEP_MK=cudasep/mk/cudasep.mk CFLAGS_FOR_BUILD=-O0 \
    CUDASEP_ARCHS="${ARCH#sm_}" check
}

@test "DESTDIR stages a tree that works where it lies, and --uninstall removes only cudasep's files" {
  mkdir -p "the stage/opt/x/bin"
  touch "the stage/opt/x/bin/other"
  DESTDIR="$PWD/the stage" install_built --prefix=/opt/x
  assert_equal "$("the stage/opt/x/bin/cudasep" --makefile)" "$(realpath "the stage/opt/x/include/cudasep.mk")"
  assert_contains "$("the stage/opt/x/bin/cudasep" new)" shared-libraries
  DESTDIR="$PWD/the stage" "$ROOT/install.sh" --prefix /opt/x --uninstall
  assert_equal "$(find "the stage" ! -type d)" "the stage/opt/x/bin/other"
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
  for program in bash cc dirname realpath head rm mkdir cp; do ln -s "$(type -P $program)" bin; done
}

bare_setup() { PATH=$PWD/bin CONDA_EXE='' CUDASEP_NVCC='' CUDA_HOME=/nonexistent checkout/scripts/setup "$@"; }

# bats test_tags=slow
@test "GCC 9 and glibc 2.28 build programs that work" {
  local old=$ROOT/.deps/gcc-9/bin/x86_64-conda-linux-gnu-gcc library
  [[ -x $old ]] || skip "needs GCC 9 in .deps/gcc-9"
  mkdir libraries
  for library in libzstd.so.1 liblz4.so.1 libxxhash.so.0 libstdc++.so.6; do ln -s "$(cc -print-file-name=$library)" libraries; done
  make -s -C "$ROOT" -j "$(nproc)" BUILD="$PWD/old" CC="$old" CFLAGS='-O0 -Werror=implicit-function-declaration' \
    LDFLAGS="-L$PWD/libraries -Wl,--allow-shlib-undefined"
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

@test "setup asks for the libraries alone, and for no headers" {
  bare_machine
  ln -s "$(type -P as)" "$(type -P ld)" bin
  [[ ! -d $ROOT/.deps/libraries ]] || ln -s "$ROOT/.deps" checkout
  CC='cc -nostdinc' run -0 bare_setup libraries
  assert_equal "$output" ""
  LDLIBS=-l:libabsent.so.1 run -1 bare_setup libraries
  assert_contains "${lines[1]}" "-c conda-forge zstd lz4-c xxhash"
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
@test "the wheel serves as a build requirement, with its own libraries, and CMake finds it" {
  need python3 cmake
  python3 -m venv --system-site-packages venv || skip "needs Python's venv"
  make -s -C "$ROOT" -j "$(nproc)" wheel DIST="$PWD/wheels"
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
