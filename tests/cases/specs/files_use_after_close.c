// A write to a descriptor that was closed.
// spec: files
// expect: use_after_close
// frames: late
#include "case.h"
PROBED void late(int fd) { write(fd, "x", 1); KEEP_FRAME(); }
int main(void) { int fd = dup(1); close(fd); late(fd); late(fd); }
