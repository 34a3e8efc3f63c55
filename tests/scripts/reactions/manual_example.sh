# shellcheck shell=bash
# The manual's `once.rv` refuses no good call, wherever a descriptor came from, and one of two closes that race.
awk '/^```/ && inside { exit } inside; $0 == "```rv" { inside = 1 }' "$TESTS/../docs/reactions.md" >once.rv
cat >reuse.py <<'END'
import os, select, socket, subprocess
def spend():
    for fd in [os.open("/dev/null", os.O_RDONLY) for _ in range(6)]:
        os.close(fd)
left, right = socket.socketpair()
def received():
    socket.send_fds(left, [b"x"], [0])
    return socket.recv_fds(right, 1, 1)[1]
for source in [os.pipe, lambda: [socket.socket().detach()], lambda: [os.dup(0)], lambda: [os.dup2(0, 7)], received]:
    spend()
    for fd in source():
        os.close(fd)
        assert not os.path.lexists(f"/proc/self/fd/{fd}")
select.epoll().close()
print(subprocess.run(["cat"], input=b"piped", capture_output=True).stdout)
END
exits 0 rvtrace --spec once.rv -- /usr/bin/python3 -S reuse.py </dev/null
prints piped
never_says closed_once
# shellcheck disable=SC2016
exits 0 rvtrace --spec once.rv -- bash -c 'cat </dev/null; echo "$(echo one | cat)"; exec 3</dev/null 3<&-; cat <(echo two)'
prints '^one$' '^two$'

cat >race.c <<'END'
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>
static pthread_barrier_t barrier;
static int fd;
static void *race(void *is_first) {
    for (int round = 0; round < 20; round++) {
        if (is_first) fd = open("/dev/null", O_RDONLY);
        pthread_barrier_wait(&barrier);
        if (close(fd) != 0) _exit(1);
        pthread_barrier_wait(&barrier);
    }
    return 0;
}
int main(void) {
    pthread_t thread;
    pthread_barrier_init(&barrier, 0, 2);
    pthread_create(&thread, 0, race, 0);
    race(&thread);
    return pthread_join(thread, 0);
}
END
cc -pthread race.c -o race
exits 0 rvtrace --spec once.rv -- ./race
says 'the call was prevented'
