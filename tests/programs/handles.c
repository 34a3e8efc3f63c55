// Uses handles as its arguments say, in order.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PROBED __attribute__((noipa))
PROBED void take(int handle, const char *name) {}
PROBED void use(int handle, double amount) {}
PROBED void give(int handle) {}

PROBED void *late_user(void *unused) {
    pthread_setname_np(pthread_self(), "late");
    use(3, 0.5);
    return unused;
}

PROBED void misuse(void) {
    take(3, "a\033[2Jb");
    give(3);
    pthread_t thread;
    pthread_create(&thread, 0, late_user, 0);
    pthread_join(thread, 0);
}

// Its name is that of a lock wrapper.
PROBED void spin_lock(void) {
    take(4, "leaked");
}

PROBED void churn(long times) {
    for (long turn = 0; turn < times; turn++) {
        take(5, "busy");
        use(5, turn);
        give(5);
    }
}

PROBED void offend(long times) {
    while (times--) use(-1, 1);
}

// A child that holds a handle until the file `done` exists.
PROBED void daemonise(void) {
    int ready[2];
    char byte;
    pipe(ready);
    if (fork()) {
        close(ready[1]);
        read(ready[0], &byte, 1);
        return;
    }
    take(6, "kept");
    close(ready[1]);
    for (int turn = 0; turn < 2000 && access("done", F_OK); turn++) usleep(10000);
    give(6);
    _exit(0);
}

pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;

PROBED void *nest(void *is_backwards) {
    pthread_mutex_lock(is_backwards ? &second : &first);
    pthread_mutex_lock(is_backwards ? &first : &second);
    pthread_mutex_unlock(&first);
    pthread_mutex_unlock(&second);
    return 0;
}

// The pipe keeps the two threads apart in a way that the lock analysis does not see.
int turn[2];
PROBED void *nest_later(void *unused) {
    pthread_setname_np(pthread_self(), "backwards");
    read(turn[0], &unused, 1);
    return nest(&turn);
}

PROBED void invert(void) {
    pthread_t thread;
    pipe(turn);
    pthread_create(&thread, 0, nest_later, 0);
    nest(0);
    write(turn[1], "", 1);
    pthread_join(thread, 0);
}

int main(int count, char **words) {
    for (char **word = words + 1; *word; word++) {
        if (!strcmp(*word, "misuse")) misuse();
        else if (!strcmp(*word, "leak")) spin_lock();
        else if (!strcmp(*word, "churn")) churn(atol(*++word));
        else if (!strcmp(*word, "offend")) offend(atol(*++word));
        else if (!strcmp(*word, "invert")) invert();
        else if (!strcmp(*word, "daemon")) daemonise();
        else if (!strcmp(*word, "system")) system("true");
        else if (!strcmp(*word, "wait")) getchar();
    }
}
