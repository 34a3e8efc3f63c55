// The probes may neither sleep nor wake rvtrace, and still lose nothing when their ring fills.
// rv: event stepped(n: i32) = call step_once(n)
// counts: stepped=50000
// expect: none
// backends: auto inline
#include "sandbox.h"
PROBED void step_once(int n) { __asm__ volatile("mov $0, %%ecx; mov $0, %%ecx" ::: "ecx"); }
int main(void) {
    ALLOW_ONLY(SYS_mmap, SYS_rt_sigprocmask, SYS_exit_group);
    for (int i = 0; i < 50000; i++) step_once(i);
}
