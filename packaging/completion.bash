# shellcheck shell=bash
# Completion for bash, and for zsh after `bashcompinit`. The words come from the program itself.

_gemmbench_words() {
  local program=$1 current=$2 previous=$3 subcommand=()
  if ((COMP_CWORD > 1)) && [[ ${COMP_WORDS[1]} != -* ]]; then
    subcommand=("${COMP_WORDS[1]}")
  fi
  case $previous in
    --backend)
      basename --multiple --suffix=.so \
        "$(dirname "$(realpath "$(command -v "$program")")")"/../lib/gemmbench/*.so
      ;;
    --catalog) "$program" shapes | sed -nE 's/^ *([a-z][a-z0-9._-]*)  .*/\1/p' ;;
    --cache) echo cold warm ;;
    --device) echo 0 emulated none ;;
    --until) echo compile load check time ;;
    *)
      if [[ $current == -* ]]; then
        "$program" "${subcommand[@]}" --help | grep -Eo -- '(^  |,)--[a-zA-Z_-]+' | tr , ' '
      elif ((COMP_CWORD == 1)) || [[ $COMP_CWORD == 2 && $previous == history ]]; then
        "$program" "${subcommand[@]}" --help |
          sed -nE '/^(Subcommands|Actions)/,/^$/s/^  ([a-z0-9]+) .*/\1/p'
      fi
      ;;
  esac
}

_gemmbench() {
  mapfile -t COMPREPLY < <(compgen -W "$(_gemmbench_words "$@" 2>/dev/null)" -- "$2")
}

# With no match, file names are completed.
complete -o default -F _gemmbench gemmbench
