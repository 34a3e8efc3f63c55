// Views that form a chain, halves that are ordered before or after the threads, and halves inside one hold of an outer lock.
// rv: import races
// rv: watch x, y
// expect: none
// warnings: none
#include "races/coordinates.h"
MUTEX(outer);
void reset(void) { LOCK(guard); x = y = 0; UNLOCK(guard); }
void only_x(void) { LOCK(guard); x = 3; UNLOCK(guard); }
void chain(void) { only_x(); reset(); only_x(); }
void halves(void) { only_x(); LOCK(guard); y = 0; UNLOCK(guard); }
void outer_swap(void) { LOCK(outer); swap(); UNLOCK(outer); }
void outer_halves(void) { LOCK(outer); halves(); UNLOCK(outer); }
int main(void) { halves(); CONCURRENTLY(swap, chain); CONCURRENTLY(outer_swap, outer_halves); halves(); }
