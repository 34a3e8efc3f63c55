# shellcheck shell=bash
/usr/bin/python3 "$TESTS/programs/progress.py" "$TESTS/specs/files.rv"
