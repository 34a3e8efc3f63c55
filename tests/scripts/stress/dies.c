/* dies DEED END ROUNDS: each child takes two locks in both orders, and dies while a thread does the deed. */
#include "case.h"
#include <dlfcn.h>
#include <fcntl.h>
#include <semaphore.h>
#include <sys/stat.h>

MUTEX(accounts); MUTEX(ledger);
static const char *deed;
static sem_t started;
static int ready[2];

static void name_library(char *name, pid_t pid) { sprintf(name, "./%d.so", pid); }

static void *work(void *unused) {
    char name[32];
    name_library(name, getpid());
    sem_wait(&started);
    NEST(ledger, accounts);
    write(ready[1], "", 1);
    if (!strcmp(deed, "exec")) execl("/bin/true", "true", NULL);
    for (;;) {
        /* A file that has changed is read anew. */
        utimensat(AT_FDCWD, "library.so", NULL, 0);
        link("library.so", name);
        void *library = dlopen(name, RTLD_NOW);
        unlink(name);
        if (library) dlclose(library);
    }
}

int main(int count, char **arguments) {
    const char *end = arguments[2];
    char byte, name[32];
    deed = arguments[1];
    pipe(ready);
    for (int round = atoi(arguments[3]); round--;) {
        int is_killed = !strcmp(end, "kill"), delay = rand() % (is_killed ? 3000 : 1000);
        pid_t child = fork();
        if (!child) {
            pthread_t thread;
            sem_init(&started, 0, 0);
            pthread_create(&thread, NULL, work, NULL);
            NEST(accounts, ledger);
            sem_post(&started);
            if (is_killed) for (;;) pause();
            read(ready[0], &byte, 1);
            usleep(delay);
            if (!strcmp(end, "exec")) execl("/bin/true", "true", NULL);
            _exit(0);
        }
        if (is_killed) {
            read(ready[0], &byte, 1);
            usleep(delay);
            kill(child, SIGKILL);
        }
        /* Its parent must hear of its end at once. */
        alarm(8);
        waitpid(child, NULL, 0);
        name_library(name, child);
        unlink(name);
        /* It may have died before it read its byte. */
        close(ready[0]), close(ready[1]), pipe(ready);
    }
    puts("done");
}
