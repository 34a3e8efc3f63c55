# shellcheck shell=bash disable=SC2016 # The inner shell expands its own pid.
# A thread that waits for rvtrace inside a hold is not blamed for that time.
cat >app.c <<'END'
#include "case.h"
#include <dlfcn.h>
MUTEX(plugins);
int rvtrace;
void *resume(void *unused) { usleep(500000); kill(rvtrace, SIGCONT); }
void await_stop(void) {
    char path[32], state = 0;
    sprintf(path, "/proc/%d/stat", rvtrace);
    for (FILE *file; state != 'T'; fclose(file)) fscanf(file = fopen(path, "r"), "%*d %*s %c", &state);
}
int main(int count, char **arguments) {
    pthread_t thread;
    kill(rvtrace = atoi(arguments[1]), SIGSTOP);
    await_stop();
    pthread_create(&thread, NULL, resume, NULL);
    LOCK(plugins);
    dlopen("libm.so.6", RTLD_NOW);
    UNLOCK(plugins);
    pthread_join(thread, NULL);
}
END
cc -w -pthread -I"$TESTS/cases" app.c -o app
cat >slow.rv <<'END'
import locks
event slow() = lock:held(_) longer 300ms
event loaded_late() = return libc:dlopen(..) if elapsed > 300ms
END
exits 0 sh -c 'exec rvtrace --backend inline --spec slow.rv --events -- ./app $$'
says 'loaded_late\(\)'
never_says 'slow\(\)'
