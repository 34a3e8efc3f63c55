// under_filter NUMBER COMMAND...: runs a command under a filter that kills for one system call, as a service's may.
#include "filter.h"
int main(int argc, char **argv) {
    run_filtered(atoi(argv[1]), SECCOMP_RET_KILL_PROCESS, argv + 2);
    perror("under_filter");
    return 1;
}
