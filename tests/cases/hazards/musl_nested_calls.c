// In musl, lock calls timedlock, which calls trylock, and a wait calls unlock and lock. Each counts once.
// expect: none
// warnings: none
// build: musl-gcc -O2 -g -static
#include "case.h"
pthread_mutex_t m; pthread_cond_t changed = PTHREAD_COND_INITIALIZER; RWLOCK(table); int turn;
static void play(int me) {
    for (int i = 0; i < 500; i++) {
        LOCK(m);
        while (turn != me) pthread_cond_wait(&changed, &m);
        pthread_rwlock_wrlock(&table);
        turn = !me;
        pthread_rwlock_unlock(&table);
        pthread_cond_signal(&changed);
        UNLOCK(m);
    }
}
void first(void) { play(0); }
void second(void) { play(1); }
int main(void) {
    pthread_mutexattr_t checked;
    pthread_mutexattr_init(&checked);
    pthread_mutexattr_settype(&checked, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_init(&m, &checked);
    CONCURRENTLY(first, second);
    printf("%d\n", pthread_mutex_destroy(&m));
}
