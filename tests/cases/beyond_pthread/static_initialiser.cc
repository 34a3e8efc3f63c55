// A local static's initialiser takes a mutex; another thread reaches that static while holding the mutex.
// expect: deadlock
// allow: lock_order
// backends: auto
// build: c++ -O2 -g
#include "case.h"
MUTEX(m);
PROBED int slow_default() { usleep(200000); LOCK(m); UNLOCK(m); return 1; }
PROBED int setting() { static int value = slow_default(); return value; }
void *first(void *) { setting(); return nullptr; }
void *second(void *) { usleep(100000); LOCK(m); setting(); UNLOCK(m); return nullptr; }
int main() { pthread_t t; pthread_create(&t, nullptr, first, nullptr); pthread_create(&t, nullptr, second, nullptr); sleep(2); _exit(0); }
