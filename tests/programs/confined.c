// confined HOW: shuts itself in with seccomp once its input ends, and then does what probes would make system calls for.
#include "filter.h"
#include "hazards/sandbox.h"
MUTEX(a); MUTEX(b); MUTEX(c); MUTEX(d);
PROBED void forward(void) { NEST(a, b); }
PROBED void backward(void) { NEST(b, a); }
PROBED void tick(void) { __asm__ volatile("mov $0, %%ecx; mov $0, %%ecx" ::: "ecx"); }
static void *nest(void *unused) { NEST(c, d); return NULL; }
static void *churn(void *unused) {
    for (;;) {
        pthread_t thread;
        pthread_create(&thread, NULL, nest, NULL);
        pthread_join(thread, NULL);
    }
}

int main(int count, char **words) {
    pthread_t thread;
    tick();
    while (getchar() != EOF);
    if (!strcmp(words[1], "strict")) {
        if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT)) return 77;
        forward(), backward(), tick();
        syscall(SYS_exit, 3);
    }
    if (!strcmp(words[1], "child_only")) {
        if (!fork()) { ALLOW_ONLY(SYS_exit_group); _exit(0); }
        wait(NULL);
        run_filtered(SYS_reboot, SECCOMP_RET_KILL_PROCESS, (char *[]){words[0], "plain", NULL});
    }
    if (!strcmp(words[1], "amid_threads")) {
        for (int i = 0; i < 3; i++) pthread_create(&thread, NULL, churn, NULL);
        usleep(20000);
    }
    ALLOW_ONLY(FOR_THREADS, SYS_vfork, SYS_wait4);
    CONCURRENTLY(forward, backward);
    if (!strcmp(words[1], "forks")) {
        int status;
        if (!fork()) forward(), _exit(0);
        if (wait(&status) < 0 || status) abort();
        if (!vfork()) forward(), _exit(0);
        if (wait(&status) < 0 || status) abort();
    }
    _exit(3);
}
