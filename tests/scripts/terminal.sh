# shellcheck shell=bash
build programs/echoes.c
/usr/bin/python3 "$TESTS/programs/terminal.py"
