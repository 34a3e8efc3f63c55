// execs call|thread|spawn PROGRAM ARGUMENT [FALLBACK]: starts a program in that way while another thread takes locks.
#include <errno.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static char **words;

static void *keeps_locking(void *unused) {
    for (;;) pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex);
}

static void *starts(void *unused) {
    char *command[] = {words[2], words[3], NULL};
    pid_t child;
    int status;
    if (strcmp(words[1], "spawn") != 0) execv(command[0], command);
    else if ((errno = posix_spawn(&child, command[0], NULL, NULL, command, NULL)) == 0)
        exit(waitpid(child, &status, 0) != child || status != 0);
    dprintf(1, "%s\n", strerror(errno));
    execl(words[4], words[4], NULL);
    exit(1);
}

int main(int count, char **arguments) {
    pthread_t thread;
    words = arguments;
    int on_thread = strcmp(words[1], "thread") == 0;
    pthread_create(&thread, NULL, on_thread ? starts : keeps_locking, NULL);
    (on_thread ? keeps_locking : starts)(NULL);
}
