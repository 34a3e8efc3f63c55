// The probe at the return address goes in later, while other threads run through it.
// attach: 2
// rv: event relayed(n: i32) = return relay(..) -> n if n == 7
// rv: property quiet { never relayed(_) }
// expect: quiet
#include "case.h"
PROBED int next(int n) { return n + 1; }
int (*volatile target)(int) = next;
PROBED int relay(int n) { __asm__ volatile("nop; nop; nop; nop; nop"); return target(n); }
static void *work(void *unused) { for (;; usleep(1000)) for (volatile int n = 0; n < 20; n++) if (relay(n) != n + 1) abort(); }
int main(void) { pthread_t t; for (int i = 0; i < 3; i++) pthread_create(&t, NULL, work, NULL); READY_UNTIL_INPUT_ENDS(); }
