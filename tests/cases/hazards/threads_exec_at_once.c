// An `execve` kills the threads that are about to make one too. They hold nothing up, and are no loss.
// rv: event began(count: i32) = call began(count)
// counts: began=4
#include "case.h"
static char *self;
PROBED void began(int count) { printf("began with %d\n", count); }
static void *replace(void *delay) {
    usleep((long)delay);
    execl(self, self, "next", NULL);
    _exit(1);
}
int main(int count, char **arguments) {
    if (count > 1) return began(count), 0;
    self = arguments[0];
    for (int round = 0; round < 4; round++) {
        if (!fork()) {
            pthread_t thread;
            for (long i = 0; i < 16; i++) pthread_create(&thread, NULL, replace, (void *)(100 * i));
            for (;;) pause();
        }
        wait(NULL);
    }
}
