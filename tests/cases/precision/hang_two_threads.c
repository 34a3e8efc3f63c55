// A real deadlock is reported while the threads are stuck.
// expect: deadlock
// allow: lock_order
// backends: auto
// frames: forward backward
#include "case.h"
MUTEX(a); MUTEX(b);
PROBED void *forward(void *unused) { LOCK(a); usleep(100000); LOCK(b); KEEP_FRAME(); return NULL; }
PROBED void *backward(void *unused) { LOCK(b); usleep(100000); LOCK(a); KEEP_FRAME(); return NULL; }
int main(void) { pthread_t t; pthread_create(&t, NULL, forward, NULL); pthread_create(&t, NULL, backward, NULL); sleep(2); _exit(0); }
