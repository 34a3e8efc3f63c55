// Plays the scene that its argument names. It has one site, whose trampoline counts, and stubs that note accesses.
// `cue` prints a line and waits for the test; a failed `assert` fails the test.
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

_Atomic long hits, reads, writes, last_value, is_over;
volatile long variables[4];
void site(void), trampoline(void), on_read(void), on_write(void), sleeping_site(void);
__asm__(".intel_syntax noprefix\n"
        "site: push rbp; mov rbp, rsp; pop rbp; ret\n"
        "trampoline: lock inc qword ptr [rip + hits]; push rbp; mov rbp, rsp; pop rbp; jmp site + 5\n"
        "sleeping_site: push 34; pop rax; syscall; ret\n"
        "on_read: pushfq; lock inc qword ptr [rip + reads]; jmp 1f\n"
        "on_write: pushfq; lock inc qword ptr [rip + writes]\n"
        "1: push [rsp + 16]; pop [rip + last_value]; popfq; ret 136\n"
        ".att_syntax");

static void cue(void) {
    char byte;
    dprintf(1, "%lu %lu %lu %lu %lu %lu\n", site, trampoline, variables, on_read, on_write, sleeping_site);
    assert(read(0, &byte, 1) == 1);
}

static pthread_t start(void *(*work)(void *)) {
    pthread_t thread;
    assert(pthread_create(&thread, 0, work, 0) == 0);
    return thread;
}

static int status_of(pid_t child) {
    int status;
    assert(waitpid(child, &status, __WALL) == child);
    return status;
}

static void *once(void *unused) { site(); return 0; }
static int once_and_exit(void *unused) { site(); return 0; }
static void *spins(void *unused) { while (!is_over) site(); return 0; }
static void *makes_threads(void *unused) { while (!is_over) pthread_join(start(once), 0); return 0; }

static void *forks(void *unused) {
    while (!is_over) {
        pid_t child = fork();
        if (child == 0) site(), _exit(0);
        assert(status_of(child) == 0);
    }
    return 0;
}

static void *vforks(void *unused) {
    while (!is_over) {
        pid_t child = vfork();
        if (child == 0) usleep(300), site(), _exit(0);
        assert(status_of(child) == 0);
    }
    return 0;
}

static void busy(void) {
    pthread_t threads[] = {start(spins), start(makes_threads), start(makes_threads), start(forks), start(vforks)};
    cue();
    while (hits < 100) site();
    cue();
    is_over = 1;
    for (int i = 0; i < 5; i++) pthread_join(threads[i], 0);
}

static void offspring(void) {
    static char stack[65536];
    cue();
    pthread_join(start(once), 0);
    pid_t child = fork();
    if (child == 0) site(), _exit(hits);
    assert(WEXITSTATUS(status_of(child)) == 2);
    if ((child = vfork()) == 0) site(), _exit(0);
    assert(status_of(child) == 0);
    assert(status_of(clone(once_and_exit, stack + sizeof stack, CLONE_VM | SIGCHLD, 0)) == 0);
    assert(status_of(clone(once_and_exit, stack + sizeof stack, 0, 0)) == 0);
    assert(system("grep -q 'TracerPid:.0' /proc/$$/status") == 0);
    assert(hits == 3);
}

static _Atomic int code, value, signals;
static void note(int signal, siginfo_t *info, void *context) {
    code = info->si_code, value = info->si_value.sival_int, signals++;
}

static void own_signals(void) {
    struct sigaction action = {.sa_sigaction = note, .sa_flags = SA_SIGINFO};
    sigaction(SIGTRAP, &action, 0);
    sigaction(SIGUSR1, &action, 0);
    cue();
    __asm__("int3");
    assert(code == SI_KERNEL);
    raise(SIGTRAP);
    assert(code == SI_TKILL);
    sigqueue(getpid(), SIGUSR1, (union sigval){.sival_int = 7});
    assert(code == SI_QUEUE && value == 7);
    site();
    assert(signals == 3 && hits == 1);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static void *polls(void *unused) {
    struct epoll_event event;
    double began = now();
    assert(epoll_wait(epoll_create1(0), &event, 1, 400) == 0);
    assert(now() - began >= 0.4);
    return 0;
}

static void sleeper(void) {
    pthread_t thread = start(polls);
    usleep(50000);
    cue();
    pthread_join(thread, 0);
}

static void ignored_signals(void) {
    cue();
    signal(SIGALRM, SIG_IGN);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 20000}, {0, 20000}}, 0);
    if (fork() == 0) usleep(50000), _exit(0);
    polls(0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = note, .sa_flags = SA_SIGINFO | SA_RESTART}, 0);
    if (fork() == 0) usleep(50000), kill(getppid(), SIGUSR1), _exit(0);
    assert(epoll_wait(epoll_create1(0), &(struct epoll_event){}, 1, -1) == -1 && errno == EINTR && signals == 1);
}

static void *writes_seven(void *unused) { variables[0] = 7; return 0; }

static void accesses(void) {
    cue();
    variables[0] = 5;
    assert(writes == 1 && reads == 0 && last_value == 5);
    assert(variables[0] == 5 && writes == 1 && reads == 1);
    __sync_fetch_and_add(variables, 1);
    assert(writes == 2 && reads == 1 && last_value == 6);
    pthread_join(start(writes_seven), 0);
    assert(writes == 3 && last_value == 7);
    pid_t child = fork();
    if (child == 0) variables[0] = 8, _exit(writes);
    assert(WEXITSTATUS(status_of(child)) == 4);
    variables[1] = 0x0302;
    assert(variables[1] != 0 && reads == 1 && writes == 4 && last_value == 3);
    __asm__ volatile("movups %%xmm0, variables(%%rip)" ::: "memory");
    assert(writes == 6);
    cue();
    variables[0] = 9;
    assert(writes == 6);
}

static void *keeps_writing(void *unused) { while (!is_over) variables[0]++; return 0; }

static void writers(void) {
    pthread_t threads[] = {start(keeps_writing), start(keeps_writing)};
    cue();
    while (writes < 100) sched_yield();
    cue();
    is_over = 1;
    for (int i = 0; i < 2; i++) pthread_join(threads[i], 0);
    variables[0] = 0;
}

static void *sleeps_in_site(void *unused) { sleeping_site(); return 0; }

static void occupied(void) {
    start(sleeps_in_site);
    usleep(50000);
    cue();
}

static void *execs(void *unused) { execlp("sh", "sh", "-c", "grep -q 'TracerPid:.0' /proc/$$/status", NULL); abort(); }

static void thread_execs(void) {
    start(spins);
    cue();
    pthread_join(start(execs), 0);
}

static void failed_exec(void) {
    cue();
    assert(execl("/", "/", NULL) == -1 && errno == EACCES);
    site();
    assert(hits == 1);
    cue();
    execs(0);
}

static void *outlives_leader(void *unused) {
    usleep(50000);
    dprintf(1, "%lu %lu\n", site, trampoline);
    assert(getchar() != EOF);
    site();
    exit(hits != 1);
}

static void leaderless(void) {
    start(outlives_leader);
    pthread_exit(0);
}

// Whatever is left of a forking process that is killed must run on.
static void killed_parents(void) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    cue();
    for (int round = 0; round < 200; round++) {
        pid_t parent = fork();
        if (parent == 0) for (;;) if (fork() == 0) site(), _exit(0);
        usleep(200 + round * 5);
        kill(parent, SIGKILL);
        int status;
        for (pid_t child; (child = wait(&status)) > 0;) assert(status == (child == parent ? SIGKILL : 0));
    }
}

static void stops(void) {
    cue();
    pid_t child = fork();
    if (child == 0) start(spins), raise(SIGSTOP), site(), _exit(3);
    int status;
    assert(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status) && WSTOPSIG(status) == SIGSTOP);
    usleep(50000);
    assert(waitpid(child, &status, WNOHANG) == 0);
    kill(child, SIGCONT);
    assert(WEXITSTATUS(status_of(child)) == 3);
    raise(SIGSTOP);
    site();
}

static _Atomic int finished;
static void *counts(void *unused) {
    for (int i = 0; i < 200; i++) site();
    finished++;
    while (finished < 16) site();
    return 0;
}

static void crowd(void) {
    cue();
    for (int i = 1; i < 16; i++) start(counts);
    counts(0);
}

int main(int count, char **words) {
#define SCENE(name) if (!strcmp(words[1], #name)) return name(), 0;
    SCENE(busy) SCENE(offspring) SCENE(own_signals) SCENE(sleeper) SCENE(ignored_signals) SCENE(accesses) SCENE(writers)
    SCENE(occupied) SCENE(thread_execs) SCENE(failed_exec) SCENE(leaderless) SCENE(killed_parents) SCENE(stops)
    SCENE(crowd)
    abort();
}
