// Two children of a threaded program take the time zone's lock.
// spec: fork
// expect: unsafe_after_fork
// warnings: none
// frames: child
// mentions: localtime
#include "case.h"
static void *idle(void *unused) { pause(); return NULL; }
PROBED void child(void) { localtime(&(time_t){0}); _exit(0); }
int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, idle, NULL);
    for (volatile int i = 0; i < 2; i++) { if (fork() == 0) child(); wait(NULL); }
}
