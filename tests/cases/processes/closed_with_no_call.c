// The lock on a file ends however its descriptor is closed.
// build: musl-gcc -O2 -g
// backends: auto ptrace
// expect: none
#include "shared.h"
int file(const char *name) { return open(name, O_CREAT | O_RDWR, 0600); }
void apart(const char *first, const char *second) {
    int x = file(first), y = file(second);
    flock(x, LOCK_EX); dup2(0, x); flock(y, LOCK_EX); flock(y, LOCK_UN);
    flock(x = file(first), LOCK_EX); fclose(fdopen(x, "r")); flock(y, LOCK_EX);
}
void forward(void) { apart("a", "b"); }
void backward(void) { apart("b", "a"); }
int main(void) { in_two_processes(forward, backward); }
