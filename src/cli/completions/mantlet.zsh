#compdef mantlet
# Completion of mantlet for Zsh. The program itself says what may follow the words so far.

_mantlet() {
  local program=${(Q)words[1]} line
  local -a answer candidates
  answer=("${(@f)$("${program/#\~/$HOME}" __complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2> /dev/null)}")
  # Of --option=value, only the value is completed.
  compset -P 1 '--[^=]#='
  case $answer[1] in
    files) _files ;;
    folders) _files -/ ;;
    words)
      for line in "${(@)answer[2,-1]}"; do
        candidates+=("${${line#$IPREFIX}/$'\t'/:}")
      done
      _describe mantlet candidates
      ;;
  esac
}

# From $fpath this file is the function's body, and otherwise it is sourced.
if [[ $funcstack[1] == _mantlet ]]; then
  _mantlet "$@"
else
  compdef _mantlet mantlet
fi
