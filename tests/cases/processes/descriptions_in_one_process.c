// The lock of an open file does keep another thread waiting, which has opened the file again.
// expect: lock_order
// mentions: state.lock
#include "shared.h"
MUTEX(m);
int locked(void) { int fd = open("state.lock", O_CREAT | O_RDWR, 0600); lock_range(fd, F_OFD_SETLKW, F_WRLCK, 0, 0); return fd; }
void forward(void) { LOCK(m); close(locked()); UNLOCK(m); }
void backward(void) { int fd = locked(); LOCK(m); UNLOCK(m); close(fd); }
int main(void) { CONCURRENTLY(forward, backward); }
