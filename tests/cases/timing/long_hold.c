// The thread that waits behind a long hold has a short hold of its own, and so has one that sleeps on a condition.
// rv: import locks
// rv: event slow(l) = lock:held(l) longer 250ms
// rv: event starved(l) = lock:waited(l) longer 250ms
// rv: property brief { never slow(_) }
// rv: property prompt { never starved(_) }
// expect: brief prompt
// counts: slow=1 starved=1
// mentions: `accounts`
// frames: hog customer
// not-frames: sleeper
// lines: hog:24 hog:28 customer:32
#include "case.h"

MUTEX(accounts);
MUTEX(queue);
pthread_cond_t has_ended = PTHREAD_COND_INITIALIZER;
pthread_t threads[2];
int is_over;
void *customer(void *);

/* glibc's mutex is 2 once a thread waits for it. */
PROBED void hog(void) {
    LOCK(accounts);
    pthread_create(&threads[1], NULL, customer, NULL);
    while (__atomic_load_n(&accounts.__data.__lock, __ATOMIC_RELAXED) != 2) usleep(1000);
    usleep(260000);
    UNLOCK(accounts); KEEP_FRAME();
}

PROBED void *customer(void *unused) {
    LOCK(accounts);
    UNLOCK(accounts);
    return NULL;
}

PROBED void *sleeper(void *unused) {
    LOCK(queue);
    while (!is_over) pthread_cond_wait(&has_ended, &queue);
    UNLOCK(queue);
    return NULL;
}

int main(void) {
    pthread_create(&threads[0], NULL, sleeper, NULL);
    hog();
    LOCK(queue);
    is_over = 1;
    pthread_cond_signal(&has_ended);
    UNLOCK(queue);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
}
