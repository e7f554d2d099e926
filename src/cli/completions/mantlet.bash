# Completion of mantlet for Bash. The program itself says what may follow the words so far.

_mantlet() {
  local rest=${COMP_LINE:0:COMP_POINT} words=() part
  # Bash also splits at = and :, so parts with no space between them are joined again.
  for part in "${COMP_WORDS[@]:0:COMP_CWORD}"; do
    [[ ${#words[@]} == 0 || $rest == [[:space:]]* ]] && words+=("")
    words[-1]+=$part
    rest=${rest#*"$part"}
  done
  [[ $rest == [[:space:]]* ]] && words+=("")
  words[-1]+=${rest#"${rest%%[![:space:]]*}"}

  local typed=${words[-1]} answer line
  # Bash replaces only $2, which is the end of the word.
  local kept=${typed%"$2"}
  mapfile -t answer < <("${words[0]/#\~/$HOME}" __complete "${words[@]:1}" 2> /dev/null)
  COMPREPLY=()
  case ${answer[0]-} in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    words)
      for line in "${answer[@]:1}"; do
        line=${line%%$'\t'*}
        if [[ $line == "$typed"* ]]; then COMPREPLY+=("${line#"$kept"}"); fi
      done
      ;;
  esac
}

complete -F _mantlet mantlet
