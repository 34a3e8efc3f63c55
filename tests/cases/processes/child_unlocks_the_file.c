// The parent waits for its own lock, which the child has inherited and ends.
// expect: none
#include "shared.h"
int main(void) {
    int fd = open("a", O_CREAT | O_RDWR, 0600);
    flock(fd, LOCK_EX);
    if (fork() == 0) { usleep(1200000); flock(fd, LOCK_UN); _exit(0); }
    flock(open("a", O_RDWR), LOCK_EX);
    wait(NULL);
}
