// A swap between the two halves of a reset leaves a pair that is not zero.
// rv: import races
// rv: watch x, y
// expect: none
// warnings: view_consistency
#include "races/coordinates.h"
PROBED void reset(void) {
    LOCK(guard); x = 0; UNLOCK(guard);
    LOCK(guard); y = 0; UNLOCK(guard);
}
int main(void) { CONCURRENTLY(swap, reset, swap); }
