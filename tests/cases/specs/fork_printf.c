// The child of a threaded program prints.
// spec: fork
// expect: none
// warnings: unportable_after_fork
#include "case.h"
static void *idle(void *unused) { pause(); return NULL; }
int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, idle, NULL);
    if (fork() == 0) { printf("child\n"); exit(0); }
    wait(NULL);
}
