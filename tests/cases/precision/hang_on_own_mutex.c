// A thread that takes its own mutex again is reported while the program goes on.
// expect: deadlock
// frames: again
#include "case.h"
MUTEX(a);
PROBED void *again(void *unused) { LOCK(a); LOCK(a); KEEP_FRAME(); return NULL; }
int main(void) { pthread_t t; pthread_create(&t, NULL, again, NULL); usleep(1500000); _exit(0); }
