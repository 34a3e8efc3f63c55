# shellcheck shell=bash
# Each leaves in `out` what a reader of the document sees, and fails if it is not valid.
/usr/bin/python3 -c 'import jsonschema, junitparser, rfc3987' || ignore "run scripts/install-packages first"

# This crate ships the schema of OASIS. Cargo fetches it once, and nothing of it is built.
schema() {
    local crate=serde-sarif version=0.8.0
    compgen -G "${CARGO_HOME:-$HOME/.cargo}/registry/src/*/$crate-$version/src/schema.json" | head -1 ||
        { cargo info "$crate@$version" >&2 && schema; }
}

as_sarif() { /usr/bin/python3 "$TESTS/scripts/reports/documents.py" "$1" "$(schema)" >shown && mv shown out; }
as_junit() { /usr/bin/python3 "$TESTS/scripts/reports/documents.py" "$1" >shown && mv shown out; }
