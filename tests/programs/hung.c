// Two threads hang at once. A third closes handles that it opened at its start, one of them twice, and never answers 7.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#define PROBED(name) __attribute__((noipa)) void name(int id) { __asm__ volatile(".rept 8; nop; .endr"); }
PROBED(open_handle)
PROBED(close_handle)
PROBED(ask)
PROBED(answer)

pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER, ledger = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t all;

void *deposit(void *unused) {
    pthread_setname_np(pthread_self(), "teller");
    pthread_mutex_lock(&accounts);
    pthread_barrier_wait(&all);
    pthread_mutex_lock(&ledger);
    return unused;
}

void *audit(void *unused) {
    pthread_setname_np(pthread_self(), "auditor");
    pthread_mutex_lock(&ledger);
    pthread_barrier_wait(&all);
    pthread_mutex_lock(&accounts);
    return unused;
}

void *serve(void *unused) {
    for (int id = 100; id < 100000; id++) open_handle(id);
    pthread_barrier_wait(&all);
    for (int id = 100;; id++, usleep(5000)) {
        close_handle(id);
        open_handle(3), close_handle(3), close_handle(3);
        ask(7), ask(8), answer(8);
    }
}

int main(void) {
    pthread_t thread;
    pthread_barrier_init(&all, NULL, 4);
    pthread_create(&thread, NULL, deposit, NULL);
    pthread_create(&thread, NULL, audit, NULL);
    pthread_create(&thread, NULL, serve, NULL);
    pthread_barrier_wait(&all);
    puts("ready");
    fflush(stdout);
    getchar();
}
