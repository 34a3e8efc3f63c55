/* Two locks that two new threads take in opposite orders, without ever hanging. */
#include "case.h"
#include <semaphore.h>
static MUTEX(a);
static MUTEX(b);
static sem_t turn;
PROBED static void *forward(void *unused) { NEST(a, b); sem_post(&turn); return NULL; }
PROBED static void *backward(void *unused) { while (sem_wait(&turn)); NEST(b, a); return NULL; }
static void invert(void) {
    pthread_t first, second;
    sem_init(&turn, 0, 0);
    pthread_create(&first, NULL, forward, NULL);
    pthread_create(&second, NULL, backward, NULL);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
}
static void *repeat(void *work) { for (;; usleep(20000)) ((step)work)(); }
#define KEEP_DOING(work) do { pthread_t t; pthread_create(&t, NULL, repeat, work); READY_UNTIL_INPUT_ENDS(); } while (0)
