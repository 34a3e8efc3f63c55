# shellcheck shell=bash
# The trace has no end, so only the closed pipe can end these.
first_line() {
    { seq -f read,%.0f inf || true; } | timeout 20 rvtrace check --format json --spec "$1" - | head -n 1
}
exits 66 first_line "$TESTS/specs/files.rv"
prints violation
[[ ! -s err ]]

sed 's/for each h/& severity warning/' "$TESTS/specs/files.rv" >lenient.rv
exits 141 first_line lenient.rv
[[ ! -s err ]]
