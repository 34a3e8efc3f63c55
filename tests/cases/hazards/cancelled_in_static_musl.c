// As `cancelled_in_musl.c`, where symbols put a label between the `syscall` and its `ret`.
// build: musl-gcc -O2 -g -static
// backends: inline ptrace ebpf
// rv: event got(n: i64) = return syscall:read(fd: i32, ..) -> n if fd == 77
// events: got(2)
#include "cancelled.h"
