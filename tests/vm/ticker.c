// Calls `tick` with its argument ten times a second, and `getpgid` too, until it is killed.
#include <stdlib.h>
#include <sys/sdt.h>
#include <unistd.h>

__attribute__((noipa)) void tick(int id) {
    DTRACE_PROBE1(ticker, ticked, id);
    getpgid(id);
}

int main(int argc, char **argv) {
    for (;;) {
        tick(atoi(argv[1]));
        usleep(100000);
    }
}
