# Completion of mantlet for fish. The program itself says what may follow the words so far.

function __mantlet_answer
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex -- '^~' $HOME $words[1])
    type --query $program; and $program __complete $words[2..] "$typed" 2>/dev/null
end

function __mantlet_wants --argument-names kind
    set -l answer (__mantlet_answer)
    test "$answer[1]" = $kind
end

# Of --option=value, fish's own function completes only the value.
function __mantlet_folders
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l value (string replace --regex -- '^--[^=]*=' '' "$typed")
    set -l option (string match --regex -- '^--[^=]*=' "$typed")
    printf '%s\n' "$option"(__fish_complete_directories "$value")
end

complete -c mantlet --no-files -a '(__mantlet_answer)[2..]'
complete -c mantlet -n '__mantlet_wants files' --force-files
complete -c mantlet -n '__mantlet_wants folders' -a '(__mantlet_folders)'
