// Files with other names are other locks, though they have the inodes of earlier ones.
// expect: none
#include "shared.h"
void both(const char *outer, const char *inner) {
    int x = open(outer, O_CREAT | O_RDWR, 0600), y = open(inner, O_CREAT | O_RDWR, 0600);
    flock(x, LOCK_EX); flock(y, LOCK_EX); close(y); close(x);
}
void forward(void) { both("a", "b"); rename("a", "d"); rename("b", "c"); }
void backward(void) { both("c", "d"); unlink("c"); unlink("d"); }
int main(void) { in_two_processes(forward, backward); CONCURRENTLY(forward, backward); }
