// Old glibc unwinds a cancelled thread from wherever it is near a system call, and a probe has no unwind rules.
// build: g++ -O2 -g
// backends: inline ptrace ebpf
// rv: event asked() = call syscall:write(fd: i32, ..) if fd == 77
// rv: event answered() = return syscall:write(fd: i32, ..) if fd == 77
// rv: event polled() = return syscall:poll(_, count: i32, ..) if count == 77
// rv: event napped() = call syscall:clock_nanosleep(clock: i32, ..) if clock == 77
// events: asked() answered()
#include <atomic>
#include <poll.h>

#include "case.h"

static std::atomic<int> destroyed, has_begun;
struct Guard {
    Guard() { has_begun = 1; }
    ~Guard() { destroyed++; }
};

static void *work(void *way) {
    for (Guard guard;;) {
        if (way == (void *)0) poll(NULL, 0, -1);
        if (way == (void *)1) sleep(100);
        write(-1, "", 0);
    }
}

int main() {
    write(77, "", 0);
    for (long round = 0; round < 60; round++) {
        pthread_t thread;
        has_begun = 0;
        pthread_create(&thread, NULL, work, (void *)(round % 6));
        while (!has_begun) usleep(100);
        pthread_cancel(thread), pthread_join(thread, NULL);
    }
    printf("%d\n", destroyed.load());
}
