// Two paths reach one call at one depth, and each report has its own.
// rv: event used(h: i32) = call use(h)
// rv: property never_two { never used(2) }
// expect: never_two
// frames: guilty
// not-frames: innocent
#include "case.h"
PROBED void use(int h) { __asm__ volatile("nop; nop; nop; nop; nop; nop"); }
PROBED void wrapper(int h) { use(h); KEEP_FRAME(); }
PROBED void innocent(void) { wrapper(1); KEEP_FRAME(); }
PROBED void guilty(void) { wrapper(2); KEEP_FRAME(); }
int main(void) { innocent(); innocent(); guilty(); innocent(); }
