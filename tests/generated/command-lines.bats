#!/usr/bin/env bats
# Link lines drawn at random, each run with and without cudasep. The status, the files, the exported symbols and
# the needed libraries must agree, but for the symbols that docs/binding.md says are hidden or added.
# CUDASEP_SEEDS='5 6 7' tries other lines.
# bats file_tags=slow
load ../link/fixture

# Each group is alternatives, of which the line gets one or none.
HOST_OPTIONS=("-fuse-ld=gold|-fuse-ld=lld|-fuse-ld=mold" "-Wl,--as-needed|-Wl,--no-as-needed" "-Wl,-Map=out.map"
  "-Wl,--dependency-file=out.d" "-Wl,--version-script=../exports.map|-Wl,-Bsymbolic|-Wl,--exclude-libs,ALL"
  "-Wl,--gc-sections|-s" "-Wl,-soname,libout.so.1" "-Wl,-z,defs|-Wl,-z,now" "-static-libstdc++" "-lm|-lnosuchlibrary|-pthread"
  "-g -gsplit-dwarf|-MMD|--coverage|-save-temps|-flto" "-Wl,--fatal-warnings|-Werror" "-Wl,-u,run_b|-Wl,--defsym=alias=run_a")
COMMON_INPUTS="../common.o|../libcommon.a|-L.. -lcommon|-Wl,--whole-archive ../libcommon.a -Wl,--no-whole-archive|@../common.rsp"
NVCC_OPTIONS=("-cudart shared|-cudart static|-cudart none -lcudart" "-Xlinker -Map=out.map" "-Xlinker -soname=libout.so.1"
  "-Xlinker --version-script=../exports.map" "-g|-lineinfo" "-keep|-save-temps|-objtemp" "-Xcompiler -fuse-ld=gold"
  "-lm|-lnosuchlibrary" "-Xfatbin -compress-all" "-nodlink|-cudadevrt none" "../extra.cpp")

# draw ALTERNATIVES [ONE IN]: adds one of them to LINE.
draw() {
  local choices words
  IFS='|' read -ra choices <<< "$1"
  read -ra words <<< "${choices[RANDOM % ${#choices[@]}]}"
  ((RANDOM % ${2:-1})) || LINE+=("${words[@]}")
}

host_line() {
  local group
  LINE=(g++ -fPIC -shared ../a.o ../a.dlink.o)
  draw "../extra.cpp|../extra.o"
  draw "$COMMON_INPUTS"
  for group in "${HOST_OPTIONS[@]}"; do draw "$group" 3; done
  LINE+=("${CUDART_SHARED[@]}" -o libout.so)
  WRAPPED=(cudasep-link "${LINE[@]}")
}

nvcc_line() {
  local group
  LINE=("$NVCC" -arch="$ARCH" -Xcompiler -fPIC ../a.o)
  draw "-shared -o libout.so|-shared -o libout.so|../main.o ../b.o -o out|-dlink -o out.o"
  draw "../common.o|../libcommon.a|-L.. -lcommon"
  for group in "${NVCC_OPTIONS[@]}"; do draw "$group" 4; done
  WRAPPED=(cudasep-cc "${LINE[@]:1}")
}

# observe FOLDER COMMAND...
observe() {
  local status=0
  mkdir "$1"
  env -C "$1" "${@:2}" &> "$1.log" || status=$?
  echo "succeeded: $((status == 0))"
  ((status == 0)) || return 0
  ls -A "$1"
  for file in "$1"/{libout.so,out}; do
    [[ -e $file ]] || continue
    exports "$file" | grep -v '__cudasep_\|__fatbinwrap\|__cudaRegisterLinkedBinary' | sort
    readelf -d "$file" | grep -E 'NEEDED|SONAME' | sed 's/.*(//'
  done
}

@test "generated link lines give the same results with cudasep as without" {
  need ld.gold ld.lld ld.mold
  local seed kind plain succeeded=0
  echo 'int extra() { return 1; }' > extra.cpp
  g++ -fPIC -c extra.cpp
  echo ../common.o > common.rsp
  echo 'V1 { global: run_*; local: *; };' > exports.map
  "$NVCC" -arch="$ARCH" -dlink -Xcompiler -fPIC a.o common.o -o a.dlink.o
  for seed in ${CUDASEP_SEEDS:-$(seq 24)}; do
    for kind in host nvcc; do
      RANDOM=$seed
      "${kind}_line"
      echo "seed $seed: ${LINE[*]}"
      plain=$(observe "plain-$kind$seed" "${LINE[@]}")
      diff <(echo "$plain") <(observe "wrapped-$kind$seed" "${WRAPPED[@]}") || { cat "wrapped-$kind$seed.log"; false; }
      [[ $plain != "succeeded: 1"* ]] || succeeded=$((succeeded + 1))
    done
  done
  assert_differs $succeeded 0
}
