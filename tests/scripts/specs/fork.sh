# shellcheck shell=bash source=/dev/null
source "$TESTS/scripts/specs/real_programs.bash"

passes fork fork_in_child /usr/bin/python3 -c '
import os, subprocess, threading
threading.Thread(target=threading.Event().wait, daemon=True).start()
subprocess.run(["echo", "child"], user=os.getuid())'
passes fork fork_in_child perl -Mthreads -e 'threads->create(sub { sleep })->detach; system "echo", "child"'
passes fork fork_in_child sh -c '
redis-server --port 0 --unixsocket socket --logfile log &
until redis-cli -s socket bgsave 2>/dev/null; do sleep 0.05; done
until test -f dump.rdb; do sleep 0.05; done
redis-cli -s socket shutdown nosave
wait'
