// A thread ends with a lock held. That is a warning, which leaves the exit status alone.
// expect: none
// warnings: exit_locked
#include "case.h"
MUTEX(m);
void forgetful(void) { LOCK(m); }
int main(void) { CONCURRENTLY(forgetful); puts("done"); return 3; }
