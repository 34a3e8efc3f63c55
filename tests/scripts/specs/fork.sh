# shellcheck shell=bash source=tests/scripts/specs/real_programs.bash
source "$TESTS/scripts/specs/real_programs.bash"

passes fork fork_in_child /usr/bin/python3 -c '
import subprocess, threading
threading.Thread(target=threading.Event().wait, daemon=True).start()
subprocess.run(["echo", "child"], user=__import__("os").getuid())'
passes fork fork_in_child perl -Mthreads -e 'threads->create(sub { sleep })->detach; system "echo", "child"'
seq 300000 >numbers
passes fork fork_in_child git -c grep.threads=2 --version
