// Names and lines come from a debug file beside the stripped program.
// expect: lock_order
// then: objcopy --only-keep-debug --compress-debug-sections app app.debug
// then: objcopy --strip-all --add-gnu-debuglink=app.debug app
// lines: deposit:9 audit:10
// mentions: accounts ledger
#include "case.h"
MUTEX(accounts); MUTEX(ledger);
PROBED void deposit(void) { NEST(accounts, ledger); }
PROBED void audit(void) { NEST(ledger, accounts); }
int main(void) { CONCURRENTLY(deposit, audit); puts("done"); }
