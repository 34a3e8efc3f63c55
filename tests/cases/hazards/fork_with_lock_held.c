// The usual fork handlers lock before the fork, and unlock in both processes.
// expect: none
// warnings: none
#include "case.h"
MUTEX(m);
void take(void) { LOCK(m); }
void give(void) { UNLOCK(m); }
int main(void) {
    pthread_atfork(take, give, give);
    if (fork() == 0) { take(); give(); return 0; }
    int status;
    wait(&status);
    printf("%d\n", status);
}
