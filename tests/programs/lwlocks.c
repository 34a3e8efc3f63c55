// Preloaded into postgres, this takes its LWLocks in two threads, as $SCENARIO says.
#include <stdbool.h>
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

__attribute__((constructor)) static void run(void) {
    inverts = strcmp(getenv("SCENARIO"), "inversion") == 0;
    LWLockInitialize(&catalog, OWN_TRANCHE);
    LWLockInitialize(&stats, OWN_TRANCHE);
    for (int i = 0; i < 2; i++) LWLockInitialize(&pages[i], BUFFER_TRANCHE);
    CONCURRENTLY(forward, backward);
}
