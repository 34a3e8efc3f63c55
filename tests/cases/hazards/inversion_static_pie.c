// An inversion on a static, position-independent program.
// expect: lock_order
// build: cc -O2 -g -static-pie
// lines: deposit:7 audit:8
#include "case.h"
MUTEX(accounts); MUTEX(ledger);
PROBED void deposit(void) { NEST(accounts, ledger); }
PROBED void audit(void) { NEST(ledger, accounts); }
int main(void) { CONCURRENTLY(deposit, audit); puts("done"); }
