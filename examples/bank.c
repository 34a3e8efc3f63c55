// A bank with a bug: deposits and audits take the same two locks in opposite orders.
// Here the auditor comes in late, so the program never hangs. On a busier day it would.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static long balance, booked;
static _Atomic int teller_is_done;

static void deposit(long amount) {
    pthread_mutex_lock(&accounts);
    pthread_mutex_lock(&ledger);
    balance += amount;
    booked += amount;
    pthread_mutex_unlock(&ledger);
    pthread_mutex_unlock(&accounts);
}

static void audit(void) {
    pthread_mutex_lock(&ledger);
    pthread_mutex_lock(&accounts);
    printf("balance %ld, booked %ld\n", balance, booked);
    pthread_mutex_unlock(&accounts);
    pthread_mutex_unlock(&ledger);
}

static void *teller_main(void *unused) {
    pthread_setname_np(pthread_self(), "teller");
    for (int i = 0; i < 10; i++) deposit(100);
    teller_is_done = 1;
    return unused;
}

static void *auditor_main(void *unused) {
    pthread_setname_np(pthread_self(), "auditor");
    while (!teller_is_done) usleep(1000);
    audit();
    return unused;
}

int main(void) {
    pthread_t teller, auditor;
    pthread_create(&teller, NULL, teller_main, NULL);
    pthread_create(&auditor, NULL, auditor_main, NULL);
    pthread_join(teller, NULL);
    pthread_join(auditor, NULL);
}
