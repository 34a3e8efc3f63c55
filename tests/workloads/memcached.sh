# shellcheck shell=bash
# Serves pipelined sets and gets to four clients, the last of which tells it to stop.
# locks: mutex=10000
rm -f socket
"$@" memcached --unix-socket=socket --threads=2 --enable-shutdown --user="$(id -un)" >/dev/null &
server=$!
/usr/bin/python3 "$(dirname "$0")/memcached_load.py" socket $((SCALE * 10)) || { kill "$server"; exit 1; }
wait "$server"
