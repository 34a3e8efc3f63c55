// A join, a creation and a barrier each hand the variable to another thread, with no lock.
// rv: import races
// rv: watch stage
// expect: none
// counts: watched=12
#include "case.h"
volatile long stage;
pthread_barrier_t turn;
static void *alone(void *unused) { stage += 1; return NULL; }
static void *early(void *unused) { stage += 1; pthread_barrier_wait(&turn); pthread_barrier_wait(&turn); stage += 1; return NULL; }
static void *late(void *unused) { pthread_barrier_wait(&turn); stage += 1; pthread_barrier_wait(&turn); return NULL; }
int main(void) {
    pthread_t threads[2];
    stage = 1;
    for (int i = 0; i < 2; i++) pthread_create(threads, NULL, alone, NULL), pthread_join(*threads, NULL);
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&threads[0], NULL, early, NULL);
    pthread_create(&threads[1], NULL, late, NULL);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    printf("%ld\n", stage);
}
