// A library with a fault of each kind.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROBED __attribute__((noipa))
#define NEST(x, y) pthread_mutex_lock(x), pthread_mutex_lock(y), pthread_mutex_unlock(y), pthread_mutex_unlock(x)

static pthread_mutex_t accounts, ledger, spare;
struct account { pthread_mutex_t lock; };
struct branch { long number; pthread_mutex_t lock; };

PROBED void audit(void) {}
PROBED void overdraw(void) {}

// The two do not overlap, though nothing that rvtrace knows of says so.
static int turn[2];
static void *(*later)(void *);

static void *in_turn(void *unused) {
    char byte;
    read(turn[0], &byte, 1);
    return later(unused);
}

void side_by_side(void *(*one)(void *), void *(*other)(void *)) {
    pthread_t thread;
    later = other;
    pipe(turn);
    pthread_create(&thread, 0, in_turn, 0);
    one(0);
    write(turn[1], "", 1);
    pthread_join(thread, 0);
}

PROBED void nest(pthread_mutex_t *outer, pthread_mutex_t *inner) { NEST(outer, inner); }
PROBED static void *deposit(void *unused) { return NEST(&accounts, &ledger), unused; }
PROBED static void *withdraw(void *unused) { return NEST(&ledger, &accounts), unused; }
PROBED static void *inspect(void *unused) { return audit(), unused; }
PROBED static void *abandon(void *unused) { return pthread_mutex_lock(&spare), unused; }
PROBED static void open_at(struct account *account, struct branch *branch) { NEST(&account->lock, &branch->lock); }
PROBED static void close_at(struct account *account, struct branch *branch) { NEST(&branch->lock, &account->lock); }

// Does what each word says. After `fork`, a child does the rest.
PROBED void obey(char **words) {
    for (; *words; words++) {
#define ON(word) if (!strcmp(*words, word))
        ON("calm") deposit(0);
        ON("invert") side_by_side(deposit, withdraw);
        ON("unlock") pthread_mutex_unlock(&ledger);
        ON("abandon") side_by_side(deposit, abandon);
        ON("classes") open_at(calloc(1, 64), calloc(1, 64)), close_at(calloc(1, 64), calloc(1, 64));
        ON("race") side_by_side(inspect, inspect);
        ON("overdraw") overdraw();
        ON("hang") pthread_mutex_lock(&accounts), pthread_mutex_lock(&accounts);
        ON("fork") if (fork()) wait(0), exit(0);
    }
}
