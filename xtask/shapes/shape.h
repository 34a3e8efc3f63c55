// The main function of every shape, run as `SHAPE OPERATIONS WIDTH`. An operation is one lock or one unlock.
// After its load a shape makes an inversion, which a detector that has given up or fallen behind will miss.
#pragma once
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (fputs("failed: " #condition "\n", stderr), exit(1)))

struct size {
    long operations;
    long width; // Each shape says what this counts.
};

static void load(struct size size);

// Runs a function on several threads at once, and gives each its index.
static void on_threads(long count, void *(*function)(void *)) {
    pthread_t threads[count];
    for (long i = 0; i < count; i++) CHECK(pthread_create(&threads[i], NULL, function, (void *)i) == 0);
    for (long i = 0; i < count; i++) pthread_join(threads[i], NULL);
}

static pthread_mutex_t planted_first = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t planted_second = PTHREAD_MUTEX_INITIALIZER;
static int turn[2];
static struct size requested;

static void nest(pthread_mutex_t *outer, pthread_mutex_t *inner) {
    pthread_mutex_lock(outer);
    pthread_mutex_lock(inner);
    pthread_mutex_unlock(inner);
    pthread_mutex_unlock(outer);
}

// A pipe keeps the two threads apart, so that they never hang.
static void *invert(void *index) {
    char token = 0;
    if (index == 0) {
        nest(&planted_first, &planted_second);
        CHECK(write(turn[1], &token, 1) == 1);
    } else {
        CHECK(read(turn[0], &token, 1) == 1);
        nest(&planted_second, &planted_first);
    }
    return NULL;
}

static void *run_load(void *unused) {
    if (requested.operations > 0) load(requested);
    return unused;
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    requested = (struct size){atol(argv[1]), atol(argv[2])};
    CHECK(requested.width > 0 && pipe(turn) == 0);
    // Until a process has a second thread, glibc locks without atomic instructions.
    on_threads(1, run_load);
    on_threads(2, invert);
    puts("done");
}
