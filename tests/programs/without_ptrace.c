// Runs a command with ptrace refused, as a container's seccomp profile may.
#include "filter.h"
#include <sys/syscall.h>
int main(int argc, char **argv) {
    run_filtered(SYS_ptrace, SECCOMP_RET_ERRNO | EPERM, argv + 1);
    perror("without_ptrace");
    return 1;
}
