# Shared by the scripts that test --max-memory.
# shellcheck disable=SC2034 # The scripts use it.
limit=(--max-memory 16M)

# within STATUS COMMAND...: as `exits`, and the command's private resident memory never passes the limit.
within() {
    exits "$1" /usr/bin/python3 "$TESTS/programs/peak_memory.py" peak "${@:2}"
    (($(<peak) > 1024 && $(<peak) <= 16 * 1024)) || { echo "the peak was $(<peak) KiB" >&2; false; }
}

# counts NUMBER PATTERN FILE: so many lines match.
counts() {
    [[ $(grep -Ec -- "$2" "$3") == "$1" ]] || { echo "not $1 lines match: $2"; cat "$3"; false; } >&2
}
