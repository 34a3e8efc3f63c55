// Hangs in the way that its argument names. With `slow` it only waits for long, in each of those ways that can end.
#include "case.h"
#include <fcntl.h>
#include <semaphore.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>

// A lock that spins, one that polls, one that sleeps on its own word, and one that is made of a mutex and a condition.
PROBED void spin_lock(int *l) { while (__atomic_exchange_n(l, 1, __ATOMIC_ACQUIRE)); }
PROBED void spin_unlock(int *l) { __atomic_store_n(l, 0, __ATOMIC_RELEASE); }
PROBED void poll_lock(int *l) { while (__atomic_exchange_n(l, 1, __ATOMIC_ACQUIRE)) usleep(1000); }
PROBED int poll_lock_for(int *l, int tries) {
    while (__atomic_exchange_n(l, 1, __ATOMIC_ACQUIRE)) if (usleep(1000), !tries--) return 0;
    return 1;
}
PROBED void poll_unlock(int *l) { __atomic_store_n(l, 0, __ATOMIC_RELEASE); }
PROBED void futex_sleep(int *word) { syscall(SYS_futex, word, 128, 1, NULL); KEEP_FRAME(); }
PROBED void word_lock(int *l) { while (__atomic_exchange_n(l, 1, __ATOMIC_ACQUIRE)) futex_sleep(l); }
PROBED void word_unlock(int *l) { __atomic_store_n(l, 0, __ATOMIC_RELEASE); syscall(SYS_futex, l, 129, 1); }
PROBED void undeclared_lock(int *l) { while (__atomic_exchange_n(l, 1, __ATOMIC_ACQUIRE)) futex_sleep(l); }
struct gate { int is_shut; pthread_mutex_t inner; pthread_cond_t opened; };
PROBED void gate_lock(struct gate *g) {
    LOCK(g->inner);
    while (g->is_shut) pthread_cond_wait(&g->opened, &g->inner);
    g->is_shut = 1, UNLOCK(g->inner);
    KEEP_FRAME();
}
PROBED void gate_unlock(struct gate *g) { LOCK(g->inner), g->is_shut = 0, pthread_cond_signal(&g->opened), UNLOCK(g->inner); }

static const char *scene;
static int is(const char *name) { return strstr(scene, name) != NULL; }

MUTEX(mutex);
RWLOCK(table);
int words[2], spare;
struct gate gates[2];
pthread_spinlock_t spins[2];
pthread_mutex_t *mutexes;
static _Atomic int *steps;
static pthread_barrier_t barrier;
static pthread_cond_t work;
static sem_t never;

// The probes see nothing of this, so it orders nothing.
static void meet(void) { for (int all = (++*steps + 1) / 2 * 2; *steps < all;) usleep(200); }

PROBED void take(int which) {
    struct flock whole = {F_WRLCK};
    const char *file = which ? "second.lock" : "first.lock";
    if (is("pthread_spin")) pthread_spin_lock(&spins[which]);
    else if (is("spin")) spin_lock(&words[which]);
    else if (is("poll")) poll_lock(&words[which]);
    else if (is("word")) word_lock(&words[which]);
    else if (is("gate")) gate_lock(&gates[which]);
    else if (is("flock") || is("mixed") && which) flock(open(file, O_CREAT | O_RDWR, 0600), LOCK_EX);
    else if (is("fcntl")) fcntl(open(file, O_CREAT | O_RDWR, 0600), which ? F_OFD_SETLKW : F_SETLKW, &whole);
    else LOCK(mutexes[which]);
    KEEP_FRAME();
}

static void *start(void *step) { return ((void (*)(void))step)(), NULL; }
static pthread_t spawn(step run) { pthread_t thread; return pthread_create(&thread, NULL, start, run), thread; }

PROBED void forward(void) { take(0), meet(), take(1); KEEP_FRAME(); }
PROBED void backward(void) { take(1), meet(), take(0); KEEP_FRAME(); }
PROBED void once(void) { take(0); KEEP_FRAME(); }
PROBED void keep(void) { take(0), meet(), pause(); }
PROBED void reader(void) { pthread_rwlock_rdlock(&table), meet(), LOCK(mutex); KEEP_FRAME(); }
PROBED void writer(void) { LOCK(mutex), meet(), pthread_rwlock_wrlock(&table); KEEP_FRAME(); }
PROBED void queue(void) { pthread_rwlock_wrlock(&table); KEEP_FRAME(); }
PROBED void printer(void) { LOCK(mutex), meet(), puts("late"); KEEP_FRAME(); }
PROBED void late(void) { meet(), LOCK(mutex), pthread_barrier_wait(&barrier); }
PROBED void idle(void) { for (LOCK(mutex), meet();;) pthread_cond_wait(&work, &mutex); }

// None of these waits is a deadlock.
void patient(void) { word_lock(&words[0]); }
void timed(void) { poll_lock(&words[1]), meet(), poll_lock_for(&spare, 1000000); }
void untimed(void) { poll_lock(&spare), meet(), poll_lock(&words[1]); }
void unknown(void) { static int word = 1; undeclared_lock(&word); KEEP_FRAME(); }
void gated(void) { gate_lock(&gates[0]), sem_wait(&never); }
static void slow(void) {
    word_lock(&words[0]), spawn(patient), spawn(gated), spawn(gated), spawn(unknown);
    for (spawn(timed), spawn(untimed); *steps < 2;) usleep(200);
    spawn(idle), meet(), LOCK(mutex), UNLOCK(mutex);
    // The child's pool waits for work with a mutex that a thread of the parent's pool seems to hold.
    if (fork() == 0) spawn(idle), meet(), usleep(1300000), _exit(0);
    wait(NULL), _exit(0);
}

int main(int count, char **arguments) {
    scene = arguments[1];
    mutexes = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | (is("processes") ? MAP_SHARED : MAP_PRIVATE), -1, 0);
    steps = (_Atomic int *)&mutexes[2];
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes), pthread_mutexattr_setpshared(&attributes, is("processes"));
    if (is("inherit")) pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    for (int i = 0; i < 2; i++) pthread_mutex_init(&mutexes[i], &attributes), pthread_spin_init(&spins[i], 0);
    sem_init(&never, 0, 0), signal(SIGABRT, SIG_IGN);

    if (is("slow")) slow();
    else if (is("relock")) once(), once();
    else if (is("processes ended")) fork() ? wait(NULL), once() : once();
    else if (is("stream")) spawn(printer), flockfile(stdout), meet(), LOCK(mutex);
    else if (is("ended")) pthread_join(spawn(once), NULL), pthread_join(spawn(once), NULL);
    else if (is("fork")) spawn(keep), meet(), fork() ? wait(NULL) : pthread_join(spawn(once), NULL);
    else if (is("join")) once(), pthread_join(spawn(once), NULL);
    else if (is("processes")) fork() ? forward() : backward();
    else if (is("readers")) spawn(reader), writer();
    else if (is("upgrade")) pthread_rwlock_rdlock(&table), queue();
    else if (is("barrier")) pthread_barrier_init(&barrier, NULL, 2), spawn(late), LOCK(mutex), meet(), pthread_barrier_wait(&barrier);
#ifdef __GLIBC__
    else if (is("reread")) {
        table = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
        pthread_rwlock_rdlock(&table), spawn(queue);
        while (!pthread_rwlock_tryrdlock(&table)) pthread_rwlock_unlock(&table), usleep(200);
        pthread_rwlock_rdlock(&table);
    }
#endif
    else spawn(backward), forward();
    KEEP_FRAME();
}
