
# Adds the bundled specs, files where a command takes them, and the program after `--`.
_rvtrace_with_files() {
    local index
    for ((index = 1; index < COMP_CWORD; index++)); do
        [[ ${COMP_WORDS[index]} == -- ]] || continue
        COMPREPLY=()
        if declare -F _command_offset >/dev/null; then
            _command_offset $((index + 1))
        elif ((index + 1 == COMP_CWORD)) && [[ $2 != */* ]]; then
            mapfile -t COMPREPLY < <(compgen -c -- "$2")
        fi
        return
    done

    # Bash makes three words of `--option=value`.
    local option=$3
    [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
    _rvtrace "$1" "$2" "$option"
    if [[ $option == --spec ]]; then
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -W "@BUNDLED@" -- "$2")
    elif [[ -z $2 && ${COMPREPLY[*]: -1} == -* ]]; then
        # With nothing typed, files are likelier than options, and bash offers them if nothing else is.
        COMPREPLY=()
    fi
}
complete -F _rvtrace_with_files -o bashdefault -o default rvtrace
