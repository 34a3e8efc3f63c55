// Hangs, or only seems to, in the way that its argument names. It prints the addresses of its two locks.
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const char *scene;
static pthread_mutex_t mutexes[2];
static pthread_rwlock_t rwlocks[2] = {PTHREAD_RWLOCK_INITIALIZER, PTHREAD_RWLOCK_INITIALIZER};
static pthread_barrier_t both;
static pthread_t threads[2];

static int is(const char *name) { return strstr(scene, name) != NULL; }

// These wait for the first thread as other versions of the C libraries do.
enum { FUTEX_WAIT_BITSET = 9, FUTEX_WAIT_PRIVATE = 128 };
static int first_id;
static void wait_on(int *word, int operation) { syscall(SYS_futex, word, operation, *word = 2, NULL, NULL, -1); }

static int *old_musl_descriptor(void) {
    static struct { void *self, *others[6]; int tid, error, state; } descriptor = {&descriptor};
    descriptor.tid = first_id;
    return &descriptor.state;
}

static int *new_stream_lock(void) {
    static struct { int word, count; pthread_t owner; } lock;
    lock.owner = threads[0];
    return &lock.word;
}

__attribute__((noinline)) void want(long own) {
    volatile char locals[300];
    struct timespec limit = {time(NULL) + 3600, 0};
    sem_t never;
    locals[0] = sem_init(&never, 0, 0);
    if (is("rwlock")) (own ? pthread_rwlock_rdlock : pthread_rwlock_wrlock)(&rwlocks[!own]);
    else if (is("relock")) own ? pause() : pthread_mutex_lock(&mutexes[own]);
    else if (own && is("join state")) wait_on((int *)((char *)threads[0] + 0x410), FUTEX_WAIT_BITSET);
    else if (own && is("join canary")) wait_on(old_musl_descriptor(), FUTEX_WAIT_PRIVATE);
    else if (own && is("stream")) wait_on(new_stream_lock(), FUTEX_WAIT_PRIVATE);
    else if (own && is("join")) pthread_join(threads[0], NULL);
    else if (own && is("timed")) pthread_mutex_timedlock(&mutexes[!own], &limit);
    else if (own && is("semaphore")) sem_wait(&never);
    else pthread_mutex_lock(&mutexes[!own]);
    locals[0] = 1;
}

// The kernel may refuse both of two threads that ask for priority-inheriting mutexes at once.
static void take_turn(long own) {
    static _Atomic int first;
    char path[64], state = 0;
    if (!own) first = gettid();
    while (own && state != 'S') {
        sprintf(path, "/proc/self/task/%d/stat", first);
        FILE *stat = fopen(path, "r");
        if (stat && fscanf(stat, "%*d %*s %c", &state) != 1) state = 0;
        if (stat) fclose(stat);
    }
}

__attribute__((noinline)) void *work(void *own) {
    if (is("rwlock")) pthread_rwlock_wrlock(&rwlocks[(long)own]);
    else pthread_mutex_lock(&mutexes[(long)own]);
    if (!own) first_id = gettid();
    pthread_barrier_wait(&both);
    if (is("inherit")) take_turn((long)own);
    want((long)own);
    return NULL;
}

static void *idle(void *unused) {
    pause();
    return unused;
}

int main(int count, char **arguments) {
    scene = arguments[1];
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    if (is("recursive")) pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    if (is("checking")) pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
    if (is("robust")) pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    if (is("inherit")) pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    pthread_barrier_init(&both, NULL, 2);
    for (int own = 0; own < 2; own++) pthread_mutex_init(&mutexes[own], &attributes);
    for (int more = is("crowd") ? 300 : 0; more > 0; more--) pthread_create(&threads[0], NULL, idle, NULL);
    for (long own = 0; own < 2; own++) pthread_create(&threads[own], NULL, work, (void *)own);
    if (is("rwlock")) printf("%lu %lu\n", (unsigned long)&rwlocks[0], (unsigned long)&rwlocks[1]);
    else printf("%lu %lu\n", (unsigned long)&mutexes[0], (unsigned long)&mutexes[1]);
    fflush(stdout);
    return getchar();
}
