# Shared by the scripts that test --max-memory.

# within MIB STATUS COMMAND...: as `exits`, and the command's private resident memory never passes so many mebibytes.
within() {
    exits "$2" /usr/bin/python3 "$TESTS/programs/peak_memory.py" peak "${@:3}"
    (($(<peak) > 1024 && $(<peak) <= $1 * 1024)) || { echo "the peak was $(<peak) KiB" >&2; false; }
}

# counts NUMBER PATTERN FILE: so many lines match.
counts() {
    [[ $(grep -Ec -- "$2" "$3") == "$1" ]] || { echo "not $1 lines match: $2"; cat "$3"; false; } >&2
}
