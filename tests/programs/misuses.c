/* Breaks each rule of locking once, in the ways that names and lines are hardest to get right for. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define APART __attribute__((noipa))
#define KEEP_FRAME() __asm__ volatile("")

static struct { long balance; pthread_mutex_t mutex; } bank;
static pthread_mutex_t forks[3], gate, first, second, left_locked, doomed;
pthread_mutex_t ledger;
struct account { long balance; pthread_mutex_t mutex; } *mine, *yours;
static atomic_int turn;

static inline __attribute__((always_inline)) void grab(pthread_mutex_t *lock) { pthread_mutex_lock(lock); }
static APART void take_lock(pthread_mutex_t *lock) { pthread_mutex_lock(lock); KEEP_FRAME(); }

static APART void deposit(void) {
    grab(&bank.mutex);
    grab(&ledger);
    pthread_mutex_unlock(&ledger);
    pthread_mutex_unlock(&bank.mutex);
}

static APART void audit(void) {
    pthread_mutex_lock(&ledger);
    take_lock(&bank.mutex);
    pthread_mutex_unlock(&bank.mutex);
    pthread_mutex_unlock(&ledger);
}

/* The compiler makes two copies of these calls. */
static inline __attribute__((always_inline)) void dine(int left, int right) {
    pthread_mutex_lock(&forks[left]);
    pthread_mutex_lock(&forks[right]);
    pthread_mutex_unlock(&forks[right]);
    pthread_mutex_unlock(&forks[left]);
}

static APART void gated(pthread_mutex_t *outer, pthread_mutex_t *inner) {
    pthread_mutex_lock(&gate);
    pthread_mutex_lock(outer);
    pthread_mutex_lock(inner);
    pthread_mutex_unlock(inner);
    pthread_mutex_unlock(outer);
    pthread_mutex_unlock(&gate);
}

static APART struct account *open_account(void) {
    struct account *account = calloc(1, sizeof *account);
    pthread_mutex_init(&account->mutex, NULL);
    return account;
}

static APART void transfer(struct account *from, struct account *to) {
    pthread_mutex_lock(&from->mutex);
    pthread_mutex_lock(&to->mutex);
    pthread_mutex_unlock(&to->mutex);
    pthread_mutex_unlock(&from->mutex);
}

static void *teller(void *with_heap) {
    deposit();
    dine(1, 2);
    gated(&first, &second);
    if (with_heap) transfer(mine, yours);
    turn = 1;
    return NULL;
}

static void *auditor(void *with_heap) {
    while (!turn) usleep(1000);
    audit();
    dine(2, 1);
    gated(&second, &first);
    if (with_heap) transfer(yours, mine);
    grab(&left_locked);
    return NULL;
}

/* With an argument, it misuses locks on the heap too. */
int main(int count, char **arguments) {
    pthread_t threads[2];
    mine = open_account();
    yours = open_account();
    pthread_create(&threads[0], NULL, teller, arguments[1]);
    pthread_create(&threads[1], NULL, auditor, arguments[1]);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    pthread_mutex_init(&doomed, NULL);
    pthread_mutex_unlock(&forks[0]);
    grab(&doomed);
    pthread_mutex_destroy(&doomed);
    return 0;
}
