// The owner of a mutex has ended, and a later thread waits for it.
// expect: deadlock
// frames: late
// mentions: owner
#include "case.h"
MUTEX(a);
void *leave(void *unused) { LOCK(a); return NULL; }
PROBED void *late(void *unused) { LOCK(a); KEEP_FRAME(); return NULL; }
int main(void) {
    pthread_t t;
    pthread_create(&t, NULL, leave, NULL), pthread_join(t, NULL);
    pthread_create(&t, NULL, late, NULL), usleep(1500000), _exit(0);
}
