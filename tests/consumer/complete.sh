#!/usr/bin/env bash
# complete.sh SHELL PREFIX WORD...: prints what that shell's installed completion offers for the last
# word of `pixfuse WORD...`.
set -euo pipefail
shell=$1 share=$2/share
export PATH=$2/bin:$PATH
shift 2

# shellcheck disable=SC2016 # The other shells expand these.
case $shell in
  bash)
    # shellcheck source=packaging/completion/pixfuse.bash
    source "$share/bash-completion/completions/pixfuse"
    COMP_WORDS=(pixfuse "$@") COMP_CWORD=$#
    _pixfuse pixfuse "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    printf '%s\n' "${COMPREPLY[@]}"
    ;;
  fish)
    fish --no-config -c 'set -p fish_complete_path $argv[1]; complete -C $argv[2]' \
      "$share/fish/vendor_completions.d" "pixfuse $*" | cut -f 1
    ;;
  zsh)
    # Outside the line editor, compadd is only a function that prints the words that match.
    zsh -f -c 'fpath=($0); words=(pixfuse "$@"); CURRENT=$#words PREFIX=$words[-1]
      compadd() { print -rl -- ${(M)${@:#--}:#$PREFIX*} }; autoload _pixfuse; _pixfuse' \
      "$share/zsh/site-functions" "$@"
    ;;
esac
