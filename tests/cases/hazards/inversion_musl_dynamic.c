// An inversion on musl, whose loader is also its C library.
// expect: lock_order
// build: musl-gcc -O2 -g
// lines: deposit:7 audit:8
#include "case.h"
MUTEX(accounts); MUTEX(ledger);
PROBED void deposit(void) { NEST(accounts, ledger); }
PROBED void audit(void) { NEST(ledger, accounts); }
int main(void) { CONCURRENTLY(deposit, audit); puts("done"); }
