// Bursts overflow the rings, so creations, joins and barriers are lost among the events that they order.
#include "case.h"
MUTEX(guard);
pthread_barrier_t turn;
PROBED void use(int id) { KEEP_FRAME(); }
static void burst(int id) { for (int i = 0; i < 3000; i++) use(id); }
static void *child(void *unused) { burst(0); return NULL; }
static void *parent(void *unused) { for (pthread_t t;; usleep(500)) burst(0), pthread_create(&t, NULL, child, NULL), pthread_join(t, NULL); }
static void *peer(void *own) {
    for (long round = 0;; round++, usleep(500)) {
        if (round % 2 == (long)own) burst(1);
        pthread_barrier_wait(&turn);
        LOCK(guard); burst(2); UNLOCK(guard);
    }
}
int main(void) {
    pthread_t t;
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&t, NULL, parent, NULL);
    for (long i = 0; i < 2; i++) pthread_create(&t, NULL, peer, (void *)i);
    READY_UNTIL_INPUT_ENDS();
}
