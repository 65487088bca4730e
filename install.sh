#!/usr/bin/env bash
# Builds cudasep and installs it; `make install` runs this too. Root is needed only if the prefix needs it.
set -euo pipefail
root=$(dirname "$(realpath "$0")")

usage() {
  cat << 'END'
usage: install.sh [--prefix DIR] [--uninstall]

  --prefix DIR     where to install (default /usr/local); DESTDIR is put before it
  --programs DIR   install the three programs from DIR and build nothing
  --uninstall      remove what install.sh put under the prefix

example: ./install.sh --prefix ~/.local
END
}

fail() { echo "install.sh: $*" >&2 && exit 2; }

prefix=/usr/local
programs=
action=install_all
while (($#)); do
  case $1 in
    --prefix=* | --programs=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
    --prefix | --programs)
      [[ ${2-} ]] || fail "$1 needs a folder"
      printf -v "${1#--}" %s "$(realpath -ms -- "${2/#\~\//${HOME-}/}")"
      shift
      ;;
    --uninstall) action=uninstall_all ;;
    -h | --help) usage && exit ;;
    *) fail "unknown option $1; see install.sh --help" ;;
  esac
  shift
done
destination=${DESTDIR-}$prefix

names=(cudasep cudasep-cc cudasep-link)
drivers=(gcc g++ clang++ gfortran)
# These folders are cudasep's alone, and are replaced whole so that no file of an older version stays.
own_folders=(include/cudasep share/cudasep lib/cudasep)

# each_file ACTION: calls ACTION SOURCE PATH-UNDER-PREFIX for the files outside those folders.
each_file() {
  local name
  for name in "${names[@]}"; do
    "$1" "$programs/$name" "bin/$name"
    "$1" "$root/man/$name.1" "share/man/man1/$name.1"
    "$1" "$root/integrations/completion.bash" "share/bash-completion/completions/$name"
  done
  "$1" "$root/mk/cudasep.mk" include/cudasep.mk
  for name in cudasep-config{,-version}.cmake; do "$1" "$root/integrations/$name" "share/cmake/cudasep/$name"; done
  "$1" "$root/integrations/cudasep.ini" share/meson/native/cudasep.ini
}

put() { install -D -m "$([[ -x $1 ]] && echo 755 || echo 644)" "$1" "$destination/$2"; }
remove() { rm -f "$destination/$2"; }

# put_folder SOURCE PATH-UNDER-PREFIX: all but what was built there.
put_folder() {
  local file
  find "$1" \( -name build -o -name __pycache__ \) -prune -o -xtype f -printf '%P\0' |
    while read -rd '' file; do put "$1/$file" "$2/$file"; done
}

uninstall_all() {
  each_file remove
  rm -f "${drivers[@]/#/"$destination"/bin/cudasep-}"
  rm -rf "${own_folders[@]/#/"$destination"/}"
}

install_all() {
  local name file
  if [[ -z $programs ]]; then
    make -C "$root" --no-print-directory -j "$(nproc)" tools
    programs=$root/build/bin
  fi
  for name in "${names[@]}"; do [[ -x $programs/$name ]] || fail "$programs holds no program $name"; done

  uninstall_all
  each_file put
  put_folder "$root/mk/cudasep" include/cudasep
  put_folder "$root/integrations/cmake" share/cudasep/cmake
  put_folder "$root/templates" share/cudasep/templates
  put_folder "$root/docs" share/cudasep/docs
  for file in LICENSE VERSION CHANGELOG.md integrations/{cudasep.cmake,stand-in-toolkit}; do put "$root/$file" "share/cudasep/${file##*/}"; done
  for name in "${drivers[@]}"; do ln -s cudasep-link "$destination/bin/cudasep-$name"; done
  install -d "$destination/share/cudasep/shim/host"
  for name in cc c++ "${drivers[@]}"; do ln -s ../../../../bin/cudasep-link "$destination/share/cudasep/shim/host/$name"; done
  ln -s ../../../bin/cudasep-cc "$destination/share/cudasep/shim/nvcc"
  # Where the system lacks zstd, LZ4 or xxHash, the build put copies beside the programs.
  for file in "$programs"/../lib/cudasep/*.so.*; do [[ ! -f $file ]] || put "$file" "lib/cudasep/${file##*/}"; done

  echo "Installed cudasep $(< "$root/VERSION") in $destination."
  [[ ${DESTDIR-} || :$PATH: == *:$prefix/bin:* ]] || echo "Add $prefix/bin to PATH."
}

existing=$destination
until [[ -e $existing ]]; do existing=$(dirname "$existing"); done
[[ -d $existing && -w $existing ]] ||
  fail "cannot write to $existing; choose a prefix of your own, such as ~/.local"
"$action"
