// Loops that close every number, whether it is open, closed or never used.
// spec: files
// expect: none
#include "case.h"
static void leave_gaps(void) { int a = dup(0), b = dup(0), c = dup(0), d = dup(0); close(b); close(d); }
int main(void) {
    for (int fd = 3; fd < 64; fd++) close(fd);
    leave_gaps();
    for (int fd = 3; fd < 64; fd++) close(fd);
    close(dup(0));
    for (int fd = 63; fd >= 3; fd--) close(fd);
    close(dup(0));
    for (int fd = 3, end = sysconf(_SC_OPEN_MAX); fd < end && fd < 64; fd++) close(fd);
}
