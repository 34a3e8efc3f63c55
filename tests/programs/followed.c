// Forks and starts threads in the way that its argument names. Each child or thread calls `tick` once.
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noipa)) void tick(int id) { __asm__ volatile("nop"); }

static _Atomic int interruptions;

static void *poll_forever(void *unused) {
    struct epoll_event event;
    for (int poll = epoll_create1(0);;) interruptions += epoll_wait(poll, &event, 1, -1) < 0 && errno == EINTR;
}

// Each thread outlives the one before by a moment.
static void *relay(void *left) {
    pthread_t next;
    usleep(20000);
    tick((long)left);
    if ((long)left > 1) pthread_create(&next, NULL, relay, (char *)left - 1);
    return NULL;
}

static void run_child(int id) {
    if (fork() == 0) tick(id), _exit(0);
    wait(NULL);
}

// Sets a breakpoint at `free` in a next program, which stops itself once it has told where that is.
static void debug(char *self) {
    int status, ends[2];
    void *address;
    pipe(ends);
    pid_t child = fork();
    if (child == 0) dup2(ends[1], 1), ptrace(PTRACE_TRACEME, 0, 0, 0), execl(self, self, "debuggee", NULL);
    waitpid(child, &status, 0), ptrace(PTRACE_CONT, child, 0, 0);
    waitpid(child, &status, 0), read(ends[0], &address, sizeof address);
    ptrace(PTRACE_POKETEXT, child, address, (ptrace(PTRACE_PEEKTEXT, child, address, 0) & ~0xffL) | 0xcc);
    ptrace(PTRACE_CONT, child, 0, 0), waitpid(child, &status, 0);
    if (WIFSTOPPED(status) && WSTOPSIG(status) == SIGTRAP) puts("breakpoint reached");
    kill(child, SIGKILL);
}

int main(int argc, char **argv) {
    pthread_t thread;
    if (!strcmp(argv[1], "interruptions")) {
        pthread_create(&thread, NULL, poll_forever, NULL);
        for (int i = 0; i < 30; i++) run_child(i);
        printf("%d interruptions\n", interruptions);
    } else if (!strcmp(argv[1], "relay")) {
        pthread_create(&thread, NULL, relay, (void *)6);
        pthread_exit(NULL);
    } else if (!strcmp(argv[1], "crowd")) {
        int ends[2];
        pipe(ends);
        for (int i = 0; i < 60; i++)
            if (fork() == 0) close(ends[1]), tick(i), _exit(read(ends[0], &i, 1));
        close(ends[1]);
        while (wait(NULL) > 0) {}
    } else if (!strcmp(argv[1], "forks")) {
        for (int i = 0;; i++) run_child(i), write(1, "\n", 1);
    } else if (!strcmp(argv[1], "debug")) {
        debug(argv[0]);
    } else {
        void (*volatile release)(void *) = free;
        write(1, (void *)&release, sizeof release), raise(SIGSTOP), release(NULL);
    }
}
