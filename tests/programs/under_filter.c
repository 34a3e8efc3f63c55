// under_filter NUMBER COMMAND...: runs a command under a filter that kills for one system call, as a service's may.
// With a minus sign, the call only fails.
#include "filter.h"
int main(int argc, char **argv) {
    int number = atoi(argv[1]);
    run_filtered(abs(number), number < 0 ? SECCOMP_RET_ERRNO | EPERM : SECCOMP_RET_KILL_PROCESS, argv + 2);
    perror("under_filter");
    return 1;
}
