// The record locks of a process never keep its own threads waiting, and may outlive them.
// expect: none
#include "shared.h"
MUTEX(m);
int fd;
void forward(void) { LOCK(m); lockf(fd, F_LOCK, 0); lockf(fd, F_ULOCK, 0); UNLOCK(m); }
void backward(void) { lockf(fd, F_LOCK, 0); LOCK(m); UNLOCK(m); }
int main(void) { fd = open("a", O_CREAT | O_RDWR, 0600); CONCURRENTLY(forward, backward); }
