// musl cancels a sleeping thread only if that is at its own `syscall`, whose return needs a probe all the same.
// build: musl-gcc -O2 -g
// backends: inline ptrace ebpf
// rv: event got(n: i64) = return syscall:read(fd: i32, ..) -> n if fd == 77
// events: got(2)
#include "cancelled.h"
