# For scripts that run tests/programs/faults.c.

# faults [FLAG]...: builds it.
faults() {
    build programs/faults.c "$@"
}

# every COMMAND...: runs a command that is given the program, with a fault of each kind that lets it end.
every() {
    "$@" -- "${program:-./faults}" inversion split wrapped field stray keep
}

# summary NAME NUMBER...: the JSON summary in the file `out` has each.
summary() {
    while (($#)); do
        prints "^\{\"type\":\"summary\".*\"$1\":$2[,}]"
        shift 2
    done
}
