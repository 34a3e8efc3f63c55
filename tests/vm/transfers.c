// Two threads take two mutexes, one after the other but in no order that the program enforces. With an argument, the
// second takes them the other way round.
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER, ledger = PTHREAD_MUTEX_INITIALIZER;
atomic_int transfers;

__attribute__((noipa)) void transfer(pthread_mutex_t *outer, pthread_mutex_t *inner) {
    pthread_mutex_lock(outer);
    pthread_mutex_lock(inner);
    pthread_mutex_unlock(inner);
    pthread_mutex_unlock(outer);
    transfers++;
}

void *teller(void *unused) {
    transfer(&accounts, &ledger);
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t thread;
    pthread_create(&thread, NULL, teller, NULL);
    while (!transfers) usleep(1000);
    if (argc > 1) transfer(&ledger, &accounts);
    else transfer(&accounts, &ledger);
    return pthread_join(thread, NULL);
}
