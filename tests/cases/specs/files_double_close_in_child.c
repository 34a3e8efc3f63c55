// Parent and child each have their own copy of a descriptor, under musl.
// spec: files
// build: musl-gcc -O2 -g
// expect: double_close
// frames: careless
#include "case.h"
PROBED void careless(int fd) { close(fd); close(fd); KEEP_FRAME(); }
int main(void) { int fd = dup(0); if (fork() == 0) { careless(fd); _exit(0); } close(fd); wait(NULL); }
