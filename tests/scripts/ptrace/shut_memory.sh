# shellcheck shell=bash
# An access that cannot become an event is no silent loss.
cat >shut.c <<'END'
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
volatile long level;
int main(void) {
    int status;
    prctl(PR_SET_DUMPABLE, 0);
    level = 1;
    if (fork() == 0) return level = 2, 0;
    return wait(&status) < 0 || status != 0;
}
END
cc -O2 -g shut.c -o shut
echo 'event changed(value: u64) = set level -> value  property low { never changed(3) }' >level.rv
exits 0 unprivileged rvtrace --spec level.rv --events -- ./shut
says 'changed.*1' 'uses a watched variable'
