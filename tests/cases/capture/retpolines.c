// Returns and tail calls through the thunks of a build that is hardened against speculation.
// build: cc -O2 -g -mfunction-return=thunk -mindirect-branch=thunk -fcf-protection=none
// rv: event done(n: i32, r: i32) = return twice(n) -> r | return pass_on(n) -> r
// events: done(1,2) done(3,6) done(2,6)
#include "case.h"
PROBED int twice(int n) { return 2 * n; }
int (*volatile next)(int) = twice;
PROBED int pass_on(int n) { return next(n + 1); }
int main(void) { printf("%d\n", twice(1)); printf("%d\n", pass_on(2)); }
