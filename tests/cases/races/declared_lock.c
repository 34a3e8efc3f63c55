// A lock of the program's own guards `guarded`, and `bare` is written after its release.
// rv: import races
// rv: lock spin(l) { acquire = call spin_lock(l)  release = call spin_unlock(l) }
// rv: watch guarded, bare
// expect: data_race
// bindings: variable=bare
#include "case.h"
int flag; volatile long guarded, bare;
PROBED void spin_lock(int *l) { while (__atomic_exchange_n(l, 1, __ATOMIC_ACQUIRE)) sched_yield(); }
PROBED void spin_unlock(int *l) { __atomic_store_n(l, 0, __ATOMIC_RELEASE); }
void work(void) { spin_lock(&flag); guarded += 1; spin_unlock(&flag); bare = 1; }
int main(void) { CONCURRENTLY(work, work); }
