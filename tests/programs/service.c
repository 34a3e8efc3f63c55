// A service that does what its arguments say, in order. With none, it serves.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int turn, has_heard_of_child;
static char **words;

static void nest(pthread_mutex_t *outer, pthread_mutex_t *inner) {
    pthread_mutex_lock(outer);
    pthread_mutex_lock(inner);
    pthread_mutex_unlock(inner);
    pthread_mutex_unlock(outer);
}

static void *backwards(void *unused) {
    while (!turn) usleep(100);
    nest(&second, &first);
    return NULL;
}

static void invert(void) {
    pthread_t thread;
    turn = 0;
    pthread_create(&thread, NULL, backwards, NULL);
    nest(&first, &second);
    turn = 1;
    pthread_join(thread, NULL);
}

static void churn(int rounds) {
    while (rounds--) {
        pthread_mutex_t lock;
        pthread_mutex_init(&lock, NULL), nest(&first, &lock), pthread_mutex_destroy(&lock);
    }
}

// Fails the program if it runs for long after the last destructor.
static void *outstay(void *unused) {
    while (turn != 2) usleep(1000);
    sleep(3);
    _exit(99);
}
__attribute__((destructor)) static void destroy(void) { turn = 2; }

static void *execute(void *unused) { execvp(*words, words), _exit(98); }
static void hear_of_child(int signal) { has_heard_of_child = 1; }
static void mark(const char *file) { fclose(fopen(file, "w")); }

static void notify(const char *news) {
    struct sockaddr_un address = {AF_UNIX};
    if (!getenv("NOTIFY_SOCKET")) return;
    strcpy(address.sun_path, getenv("NOTIFY_SOCKET"));
    int out = socket(AF_UNIX, SOCK_DGRAM, 0);
    sendto(out, news, strlen(news), 0, (struct sockaddr *)&address, sizeof address);
    close(out);
}

// Answers on the socket that systemd has passed, feeds the watchdog, inverts at a reload, and returns at SIGTERM.
static void serve(void) {
    sigset_t signals;
    sigemptyset(&signals), sigaddset(&signals, SIGHUP), sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    if (getenv("NOTIFY_SOCKET") && (atoi(getenv("LISTEN_PID")) != getpid() || atoi(getenv("WATCHDOG_PID")) != getpid())) exit(97);
    fcntl(3, F_SETFL, O_NONBLOCK);
    pthread_create(&(pthread_t){0}, NULL, outstay, NULL);
    dprintf(1, "ready as %d\n", getpid());
    notify("READY=1");
    for (int signal = 0; signal != SIGTERM; signal = sigtimedwait(&signals, NULL, &(struct timespec){0, 10000000})) {
        int client = accept(3, NULL, NULL);
        if (client >= 0) dprintf(client, "%d\n", getpid()), close(client);
        if (signal == SIGHUP) invert();
        notify("WATCHDOG=1");
    }
}

int main(int count, char **arguments) {
    pthread_t thread;
    pid_t child;
    signal(SIGCHLD, hear_of_child);
    if (count == 1) serve();
    for (words = arguments + 1; *words;) {
        const char *word = *words++;
#define IS(name) (strcmp(word, name) == 0)
        if (IS("invert")) invert();
        else if (IS("nest")) nest(&first, &second);
        else if (IS("hang")) nest(&first, &first);
        else if (IS("forks")) for (int count = atoi(*words++); count--; wait(NULL)) fork() || (nest(&first, &second), _exit(0), 0);
        else if (IS("mark")) mark(*words++);
        else if (IS("await")) for (const char *file = *words++; access(file, F_OK) != 0;) usleep(1000);
        else if (IS("exit")) exit(atoi(*words));
        else if (IS("outstay")) pthread_create(&thread, NULL, outstay, NULL);
        else if (IS("daemon")) daemon(1, 1);
        else if (IS("become")) setuid(atoi(*words++));
        else if (IS("kill")) for (child = atoi(*words++); kill(child, SIGKILL) == 0;) usleep(1000);
        else if (IS("adopt")) prctl(PR_SET_CHILD_SUBREAPER, 1);
        else if (IS("adopts")) printf("%d\n", prctl(PR_GET_CHILD_SUBREAPER, &child) == 0 && child);
        else if (IS("alone") && (waitpid(-1, NULL, WNOHANG) != -1 || errno != ECHILD || has_heard_of_child)) return 96;
        else if (IS("load") && !dlopen(*words++, RTLD_NOW)) return 95;
        else if (IS("flood")) churn(20000); // Far more than a ring holds
        else if (IS("burst")) churn(1200); // A little more
        else if (IS("exec")) execute(NULL);
        else if (IS("thread_exec")) pthread_create(&thread, NULL, execute, NULL), pause();
        else if (IS("fork") && (child = fork()) != 0) return waitpid(child, NULL, 0) != child;
        else if (IS("spawn")) return posix_spawn(&child, *words, NULL, NULL, words, environ) || waitpid(child, NULL, 0) != child;
    }
}
