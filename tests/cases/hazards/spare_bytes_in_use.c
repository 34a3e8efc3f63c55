// Bytes that the C library is thought to leave unused get no stamp if they have anything else in them.
// expect: lock_order
#include "case.h"
MUTEX(accounts); MUTEX(ledger);
static void deposit(void) { NEST(accounts, ledger); }
static void audit(void) { NEST(ledger, accounts); }
int main(void) {
    volatile unsigned long *spare[] = {(unsigned long *)&accounts + 4, (unsigned long *)&ledger + 4};
    *spare[0] = 7;
    *spare[1] = -7;
    CONCURRENTLY(deposit, audit);
    printf("%lx %lx\n", *spare[0], *spare[1]);
}
