// The filter allows only what the program needs itself, which is not `gettid`, `getpid`, `mremap` or `prctl`.
// expect: lock_order
// frames: forward backward
#include "sandbox.h"
MUTEX(a); MUTEX(b);
static pthread_barrier_t all_alive;
PROBED void forward(void) { NEST(a, b); }
PROBED void backward(void) { NEST(b, a); }
static void *idle(void *unused) { LOCK(a); UNLOCK(a); pthread_barrier_wait(&all_alive); return NULL; }
int main(void) {
    pthread_t threads[20];
    // As libseccomp does, to see whether the kernel has the call.
    syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 1, NULL);
    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL);
    // One that would forbid everything, but that the kernel refuses.
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, &(struct sock_filter)BPF_STMT(BPF_LD | BPF_ABS, 0)});
    ALLOW_ONLY(FOR_THREADS);
    pthread_barrier_init(&all_alive, NULL, 20);
    for (int i = 0; i < 20; i++) pthread_create(&threads[i], NULL, idle, NULL);
    for (int i = 0; i < 20; i++) pthread_join(threads[i], NULL);
    CONCURRENTLY(forward, backward);
}
