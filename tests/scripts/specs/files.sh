# shellcheck shell=bash source=/dev/null
source "$TESTS/scripts/specs/real_programs.bash"

passes files files_closed tar --create --gzip --file cases.tar.gz --directory "$TESTS" cases
passes files files_closed sqlite3 data.db 'pragma journal_mode = wal; create table t(x); insert into t values (1)'
passes files files_other_end_opened /usr/bin/python3 -c '
import socket, subprocess
from concurrent.futures import ThreadPoolExecutor
def work(n):
    for end in socket.socketpair():
        end.close()
    return subprocess.check_output(["echo", str(n)])
print(list(ThreadPoolExecutor(3).map(work, range(6))))'
