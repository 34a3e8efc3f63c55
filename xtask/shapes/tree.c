// A tree of short processes, each of which takes two locks. It plants no inversion.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t outer, inner;

// Its arguments are how many to start, one after another, and the path to start them by.
int main(int count, char **words) {
    if (count < 3) {
        pthread_mutex_lock(&outer), pthread_mutex_lock(&inner);
        return pthread_mutex_unlock(&inner) | pthread_mutex_unlock(&outer);
    }
    for (int left = atoi(words[1]), status; left > 0; left--) {
        char number[16];
        snprintf(number, sizeof number, "%d", left);
        if (!fork()) _exit(execl(words[2], words[2], number, NULL));
        if (wait(&status) < 0 || status) return 1;
    }
    puts("done");
}
