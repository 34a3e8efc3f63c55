// The compiler says where `ledger` is only after it has copied it for the call.
// rv: import locks
// rv: lock order account.m < ledger.m
// expect: lock_hierarchy
#include "case.h"
struct account { long n; pthread_mutex_t m; };
struct ledger { pthread_mutex_t m; long n; };
int main(void) {
    struct account *account = calloc(1, sizeof *account);
    struct ledger *ledger = calloc(1, sizeof *ledger);
    NEST(ledger->m, account->m);
}
