#include "case.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* From here on, any system call of any thread that is not listed kills the process. */
static void allow_only(const int *numbers, int count) {
    struct sock_filter code[count + 3];
    code[0] = (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0);
    for (int i = 0; i < count; i++) code[i + 1] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, numbers[i], count - i, 0);
    code[count + 1] = (struct sock_filter)BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS);
    code[count + 2] = (struct sock_filter)BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &(struct sock_fprog){count + 3, code})) abort();
}
#define ALLOW_ONLY(...) do { const int numbers[] = {__VA_ARGS__}; allow_only(numbers, sizeof numbers / sizeof *numbers); } while (0)
#define FOR_THREADS SYS_clone, SYS_clone3, SYS_futex, SYS_mmap, SYS_mprotect, SYS_munmap, SYS_madvise, SYS_brk, SYS_getrandom, \
    SYS_rt_sigprocmask, SYS_rt_sigaction, SYS_set_robust_list, SYS_rseq, SYS_clock_nanosleep, SYS_exit, SYS_exit_group
