// Two processes lock two records of one file in opposite orders.
// build: musl-gcc -O2 -g
// expect: lock_order
// mentions: table.db
#include "shared.h"
void both(off_t outer, off_t inner) {
    int fd = open("table.db", O_CREAT | O_RDWR, 0600);
    lock_range(fd, F_SETLK, F_WRLCK, outer, 100);
    lock_range(fd, F_SETLKW, F_WRLCK, inner, 100);
}
void forward(void) { both(0, 100); }
void backward(void) { both(100, 0); }
int main(void) { in_two_processes(forward, backward); }
