// A child of vfork waits for a mutex that a thread of its parent holds.
// expect: none
#include "case.h"
MUTEX(a);
void holder(void) { LOCK(a); usleep(1300000); UNLOCK(a); }
void spawner(void) { if (vfork() == 0) { LOCK(a); UNLOCK(a); _exit(0); } wait(NULL); }
int main(void) { CONCURRENTLY(holder, spawner); }
