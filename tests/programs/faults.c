/* Each argument names a fault to commit. The macros change it into another. */
#include "case.h"

#ifndef SECOND
#define SECOND b
#endif
#ifndef BACKWARD
#define BACKWARD backward
#endif
#ifndef HOLDER
#define HOLDER holder
#endif

MUTEX(a);
MUTEX(b);
MUTEX(c);
MUTEX(d);
MUTEX(e);
pthread_mutex_t row[4];
struct cart { long total; pthread_mutex_t mutex; } *cart;

/* It is a clone, or inlined, or neither. */
static void take(pthread_mutex_t *mutex) { LOCK(*mutex); KEEP_FRAME(); }

static void forward(void) { NEST(a, SECOND); }

static void BACKWARD(void) {
    NEST(SECOND, a);
#ifdef TWICE
    NEST(SECOND, a);
#endif
}

static void whole(void) { NEST(d, e); }
static void take_d(void) { LOCK(d); UNLOCK(d); KEEP_FRAME(); }
static void HOLDER(void) { LOCK(e); take_d(); UNLOCK(e); KEEP_FRAME(); }

static pthread_mutex_t *any(void) { return &row[getpid() % 4]; }
static void row_first(void) { take(any()); take(&c); UNLOCK(c); UNLOCK(*any()); }
static void row_last(void) { take(&c); take(any()); UNLOCK(*any()); UNLOCK(c); }

__attribute__((noinline)) void fill(struct cart *own) { NEST(own->mutex, c); own->total++; }
__attribute__((noinline)) void empty(struct cart *own) { NEST(c, own->mutex); own->total--; }
static void fill_it(void) { fill(cart); }
static void empty_it(void) { empty(cart); }

/* The locks of two types meet at the same calls. */
struct order { int number; pthread_mutex_t mutex; } *order;
__attribute__((noinline)) void nest(pthread_mutex_t *outer, pthread_mutex_t *inner) { NEST(*outer, *inner); }
static void cart_first(void) { nest(&cart->mutex, &c); KEEP_FRAME(); }
static void cart_last(void) { nest(&c, &cart->mutex); KEEP_FRAME(); }
static void order_first(void) { nest(&order->mutex, &c); KEEP_FRAME(); }
static void order_last(void) { nest(&c, &order->mutex); KEEP_FRAME(); }

static void stray(void) { static MUTEX(own); UNLOCK(own); KEEP_FRAME(); }
static void keep(void) { LOCK(row[0]); KEEP_FRAME(); }
static void hang(void) { LOCK(c); LOCK(c); KEEP_FRAME(); }

static volatile int has_ended;
static void *run(void *code) { ((step)code)(); has_ended = 1; return NULL; }

/* One after the other, but with nothing that rvtrace takes for an order. */
static void both(step first, step second) {
    pthread_t threads[2];
    step steps[] = {first, second};
    for (int i = 0; i < 2; i++) {
        has_ended = 0;
        pthread_create(&threads[i], NULL, run, steps[getenv("REVERSED") ? 1 - i : i]);
        while (!has_ended) usleep(100);
    }
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
}

static void nothing(void) {}

int main(int count, char **words) {
    cart = calloc(1, sizeof *cart);
    order = calloc(1, sizeof *order);
    for (int i = 1; i < count; i++) {
        if (!strcmp(words[i], "inversion")) both(forward, BACKWARD);
        if (!strcmp(words[i], "latent")) forward(), BACKWARD();
        if (!strcmp(words[i], "split")) both(whole, HOLDER);
        if (!strcmp(words[i], "wrapped")) both(row_first, row_last);
        if (!strcmp(words[i], "field")) both(fill_it, empty_it);
        if (!strcmp(words[i], "classes")) fill(calloc(1, sizeof *cart)), empty(calloc(1, sizeof *cart));
        if (!strcmp(words[i], "carts")) both(cart_first, cart_last);
        if (!strcmp(words[i], "orders")) both(order_first, order_last);
        if (!strcmp(words[i], "stray")) stray();
        if (!strcmp(words[i], "keep")) both(keep, nothing);
        if (!strcmp(words[i], "hang")) hang();
    }
    return 0;
}
