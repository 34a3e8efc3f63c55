// Preloaded into postgres, this takes its LWLocks in two threads or processes, as $SCENARIO says.
#include <stdbool.h>
#include <sys/mman.h>
#include "case.h"
typedef struct LWLock { unsigned short tranche; unsigned state, waiters[2]; } LWLock;
enum { EXCLUSIVE, SHARED };
enum { BUFFER_TRANCHE = 56, OWN_TRANCHE = 200 };
void LWLockInitialize(LWLock *, int), LWLockRelease(LWLock *), LWLockReleaseAll(void);
bool LWLockAcquire(LWLock *, int), LWLockConditionalAcquire(LWLock *, int), LWLockAcquireOrWait(LWLock *, int);
LWLock catalog, stats, pages[2];
bool inverts;

PROBED void forward(void) {
    LWLockAcquire(&catalog, SHARED); LWLockAcquire(&stats, EXCLUSIVE); LWLockReleaseAll();
    LWLockAcquire(&pages[0], EXCLUSIVE); LWLockAcquire(&pages[1], EXCLUSIVE); LWLockReleaseAll();
    KEEP_FRAME();
}

PROBED void backward(void) {
    LWLockConditionalAcquire(&stats, EXCLUSIVE);
    LWLockConditionalAcquire(&catalog, EXCLUSIVE); LWLockRelease(&catalog);
    LWLockAcquire(&catalog, SHARED); LWLockRelease(&catalog);
    if (inverts) LWLockAcquireOrWait(&catalog, EXCLUSIVE);
    LWLockReleaseAll();
    LWLockAcquire(&pages[1], EXCLUSIVE); LWLockAcquire(&pages[0], EXCLUSIVE); LWLockReleaseAll();
    KEEP_FRAME();
}

// The second process begins once the first has closed its end of a pipe.
static void invert_between_processes(void) {
    LWLock *locks = mmap(NULL, 2 * sizeof *locks, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int turn[2];
    char byte;
    for (int i = 0; i < 2; i++) LWLockInitialize(&locks[i], OWN_TRANCHE);
    pipe(turn);
    for (int i = 0; i < 2; i++) {
        if (fork()) continue;
        if (i == 1) { close(turn[1]); read(turn[0], &byte, 1); }
        LWLockAcquire(&locks[i], EXCLUSIVE); LWLockAcquire(&locks[1 - i], EXCLUSIVE); LWLockReleaseAll();
        _exit(0);
    }
    close(turn[1]);
    while (wait(NULL) > 0);
}

__attribute__((constructor)) static void run(void) {
    if (strcmp(getenv("SCENARIO"), "processes") == 0) return invert_between_processes();
    inverts = strcmp(getenv("SCENARIO"), "inversion") == 0;
    LWLockInitialize(&catalog, OWN_TRANCHE);
    LWLockInitialize(&stats, OWN_TRANCHE);
    for (int i = 0; i < 2; i++) LWLockInitialize(&pages[i], BUFFER_TRANCHE);
    CONCURRENTLY(forward, backward);
}
