// Leaks what its first argument names, as often as its second says, and then makes one real mistake.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PROBED __attribute__((noipa))

PROBED void open_handle(long handle) { __asm__ volatile("nop; nop; nop; nop; nop"); }
PROBED void close_handle(long handle) { __asm__ volatile("nop; nop; nop; nop; nop"); }
PROBED void touch(long item) { __asm__ volatile("nop; nop; nop; nop; nop"); }
PROBED void greet(void) { __asm__ volatile("nop; nop; nop; nop; nop"); }

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static long count;

static void nest(pthread_mutex_t *outer, pthread_mutex_t *inner) {
    pthread_mutex_lock(outer);
    pthread_mutex_lock(inner);
    pthread_mutex_unlock(inner);
    pthread_mutex_unlock(outer);
}

static void handles(void) {
    for (long handle = 0; handle < count; handle++) open_handle(handle);
    // Whatever has forgotten their opening must not mind this.
    for (long handle = 0; handle < 100; handle++) close_handle(handle);
    close_handle(count - 1);
    close_handle(count - 1);
}

// Nothing that rvtrace knows of orders the two threads.
static _Atomic int has_leaked;

static void *later(void *touches) {
    while (!has_leaked) usleep(1000);
    touches ? touch(count - 1) : nest(&second, &first);
    return NULL;
}

static void with_thread(int touches) {
    pthread_t thread;
    pthread_mutex_t *locks = calloc(count, sizeof *locks);
    pthread_create(&thread, NULL, later, touches ? &thread : NULL);
    for (long item = 0; item < count; item++) touches ? touch(item) : nest(&first, &locks[item]);
    nest(&first, &second);
    has_leaked = 1;
    pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
    count = atol(argv[2]);
    greet();
    strcmp(argv[1], "handles") ? with_thread(!strcmp(argv[1], "accesses")) : handles();
    puts("done");
}
