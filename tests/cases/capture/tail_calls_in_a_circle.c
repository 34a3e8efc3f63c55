// Calls that enter each other's functions again by tail calls all return, the innermost first.
// rv: event done(n: i32) = return even(n) | return odd(n)
// events: done(0) done(1) done(2) done(3) done(4) done(5) done(6) done(0) done(1)
// backends: auto inline ptrace
#include "case.h"
PROBED int even(int n);
PROBED int odd(int n) { return n == 0 ? 0 : even(n - 1); }
PROBED int even(int n) { return n == 0 ? 1 : odd(n - 1); }
int main(void) { printf("%d\n", even(6)); printf("%d\n", odd(1)); }
