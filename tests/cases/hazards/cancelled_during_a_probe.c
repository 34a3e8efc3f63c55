// A cancellation that comes after musl has tested for one, while the probe of the system call runs, is not lost.
// The flag is in a word that musl writes after its test, so that it is set at just that moment.
// build: musl-gcc -O2 -g -static
// backends: inline ptrace
// rv: event asked() = call syscall:getppid(..)
// rv: event answered() = return syscall:getppid(..)
// events: asked()
#include "case.h"
void ask_as_cancellation_point(void);
__asm__(".text; ask_as_cancellation_point: push $0; push $0; push $0; mov %rsp, %rdi; mov $110, %esi\n"
        "call __syscall_cp_asm; add $24, %rsp; ret");
int main(void) { CONCURRENTLY(ask_as_cancellation_point); }
