# shellcheck shell=bash
# Bash completion for cudasep, cudasep-cc and cudasep-link. Where it offers nothing, bash offers files.

# _cudasep_offer WORD CHOICE...
_cudasep_offer() {
  mapfile -t COMPREPLY < <(compgen -W "${*:2}" -- "$1")
  [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2> /dev/null || true
}

# The options come from the program's own help, so that the two cannot differ.
_cudasep_options() { "$@" 2>&1 | grep -oE -- '--[a-z][a-z-]*=?' | sort -u; }

_cudasep() {
  local word=$2
  if [[ $word == -* ]]; then
    _cudasep_offer "$word" "$(_cudasep_options "$1" --help)"
  elif ((COMP_CWORD == 1)); then
    _cudasep_offer "$word" check inspect graph diff repair new cache
  elif [[ $3 == --gpu ]]; then
    _cudasep_offer "$word" "$(nvcc --list-gpu-code 2> /dev/null)"
  elif [[ $3 == new ]]; then
    _cudasep_offer "$word" "$("$1" new 2>&1 | sed -n 's/^  *\([a-z][a-z-]*\).*/\1/p')"
  fi
}

_cudasep_link_tool() {
  local word=${2#=} option=$3
  # Bash splits --option=value into three words.
  [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
  case $option:$word in
    --cudasep-bind:* | --cudasep-role:*)
      _cudasep_offer "$word" "$("$1" --cudasep-help | sed -n "s/^  $option=\([^ ]*\).*/\1/p" | tr '|' ' ')"
      ;;
    *:--*) _cudasep_offer "$word" "$(_cudasep_options "$1" --cudasep-help | grep ^--cudasep-)" ;;
    *cudasep-link:*) _cudasep_offer "$word" "$(compgen -c -- "$word")" ;;
  esac
}

complete -o default -F _cudasep cudasep
complete -o default -F _cudasep_link_tool cudasep-cc cudasep-link
