# shellcheck shell=bash
# Four threads share a queue, a lock and the interpreter.
# locks: GIL=700 mutex=1400
"$@" /usr/bin/python3 "$(dirname "$0")/threads.py" $((SCALE * 750))
