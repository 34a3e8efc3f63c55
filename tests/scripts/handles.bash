# For scripts that run tests/programs/handles.c, with its spec copied to `handles.rv`.
build programs/handles.c -fno-optimize-sibling-calls
cp "$TESTS/specs/handles.rv" .

# run ARG...: runs rvtrace with that spec.
run() {
    rvtrace --spec handles.rv "$@"
}

# events_and PROPERTY: prints that spec with another property in place of its own.
events_and() {
    grep '^event' handles.rv
    echo "$1"
}

# verdicts FILE: prints those of a JSON report.
verdicts() {
    grep -o '"verdicts":{[^}]*}' "$1"
}
