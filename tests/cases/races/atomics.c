// Only `mixed` has a plain write beside an atomic one.
// rv: import races
// rv: watch typed, untyped, mixed
// expect: data_race
// bindings: variable=mixed
#include <stdatomic.h>
#include "case.h"
atomic_int typed; long untyped; volatile long mixed;
static void both(void) {
    atomic_store_explicit(&typed, typed + 1, memory_order_relaxed);
    __atomic_fetch_add(&untyped, 1, __ATOMIC_RELAXED);
    __atomic_exchange_n(&untyped, __atomic_load_n(&untyped, __ATOMIC_ACQUIRE), __ATOMIC_RELEASE);
}
void first(void) { both(); __atomic_fetch_add(&mixed, 1, __ATOMIC_RELAXED); }
void second(void) { both(); mixed = 0; }
int main(void) { CONCURRENTLY(first, second); }
