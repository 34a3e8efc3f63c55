# shellcheck shell=bash
# Four threads share a queue, a lock and the interpreter.
"$@" /usr/bin/python3 "$(dirname "$0")/threads.py" $((SCALE * 750))
