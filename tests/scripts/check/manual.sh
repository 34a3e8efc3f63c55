# shellcheck shell=bash
# The manual's example prints what it shows, and its other traces are clean.
block() {
    awk -v fence="\`\`\`$1" -v wanted="${2:-1}" '/^```/ { shown = $0 == fence && ++count == wanted; next } shown' \
        "$TESTS/../docs/traces.md"
}
block rv >files.rv
block csv >run.csv
exits 66 rvtrace check --spec files.rv run.csv
block report | diff - out

block csv 2 | exits 0 rvtrace check --strict --spec files.rv -
block jsonl | exits 0 rvtrace check --strict --spec files.rv -
