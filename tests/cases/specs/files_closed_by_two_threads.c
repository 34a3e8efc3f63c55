// Two threads each close the same descriptor, in a static program.
// spec: files
// build: cc -O2 -g -static
// expect: double_close
// frames: first second
#include "case.h"
static int fd;
PROBED void first(void) { close(fd); KEEP_FRAME(); }
PROBED void second(void) { close(fd); KEEP_FRAME(); }
int main(void) { fd = dup(0); CONCURRENTLY(first, second); }
